"""A run's findings on the terminal."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evframe._errors import counted, listed
from evframe._messages import with_flags
from evframe.cli._output import say, show, warn
from evframe.plots import Listing, Plot
from evframe.present._report import format_cell, format_score
from evframe.present.sets._promise_words import withdrawn
from evframe.runs import Findings, Tally
from evframe.runs._parts import PartsResult
from evframe.tasks import TASKS


def summarize(findings: Findings, extras: Iterable[Plot | Listing] = ()) -> None:
    table, result = findings.table, findings.result
    _lead_with(findings._first_words())
    size = [counted(len(result.rows), findings.task.unit), findings.subject.describe()]
    size += ["standardised"] if result.spec.scale and not result._judged else []
    say(f"{result.title} on {table.name}: {', '.join(filter(None, size))}")
    if how := table.options.describe():
        say(f"Read as {how}.")
    for note in (*table.notes, *result.notes):
        say(with_flags(note))
    if result.choices:
        say(
            "Chosen from the data: "
            f"{listed(f'{k}={format_cell(v)}' for k, v in result.choices.items())}."
        )
    (_summarize_job if result._judged else _summarize_method)(findings)
    for item in (*findings.task.brief_listings(result), *extras):
        if isinstance(item, Listing):
            show(item, 15)
    for listing in findings._worth_a_look(5) if result._judged else ():
        show(listing)
    warn(findings.warnings())


def summarize_parts(name: str, found: PartsResult, target: str | None) -> None:
    rows = counted(sum(found.tally.sizes.values()), "row")
    _lead_with(found.objections)
    if found.sample:
        summarize(found.sample)
        say()
        say("That fit was on a sample. Its model then judged every row.")
    say(f"{found.model.algorithm} on {name}: {rows} in {counted(found.n_parts, 'part')}")
    for note in found.notes:
        say(with_flags(note))
    _show_fit(found.tally, found.details)
    _show_scores(f"Against the column {target!r}", found.scores)
    if found.objections:
        say()
        say(withdrawn(TASKS[found.tally.task]))
    warn([*found.objections, *found.warnings])


def _lead_with(sentences: Sequence[str]) -> None:
    for sentence in sentences:
        say(with_flags(sentence))
        say()


def _summarize_method(findings: Findings) -> None:
    result = findings.result
    if caveat := findings.task.caveat(result):
        say(caveat)
    _show_fit(findings.tally, result.details)
    _show_scores(findings.scores_title(), result.scores)
    spec = result.spec
    taken = {spec.target, spec.labels, *spec.ignore, *(spec.features or ())}
    unused = any(c.role == "ignored" and c.name not in taken for c in findings.table)
    if result.model and (unused or findings.tally.advice()):
        say()
        say(
            f"evframe {findings.task.command} uses categories too, and chooses settings that "
            "suit the table."
        )


def _summarize_job(findings: Findings) -> None:
    result = findings.result
    say()
    for sentence in (*findings.story(), findings.task.caveat(result)):
        if sentence and sentence not in findings._first_words():
            say(sentence)
    if "groups" in findings.task.sections and findings.has_columns and len(findings.groups) > 1:
        say()
        for group in findings.groups:
            steady = f", {group.steadiness} ({group.stability:.2f})" if group.steadiness else ""
            say(f"{group.name}: {counted(group.size, 'row')} ({group.share:.0%}){steady}")
            say(group.sentence, "   ")
        if len(findings.groups) <= 8:
            show(findings.typical_values(), 12)
    _show_tally(findings.tally)
    if result.scores:
        say()
        say(findings.scores_title())
        width = max(map(len, result.scores))
        for name, value in result.scores.items():
            print(f"  {name:{width}}  {format_score(value, name):>7}")


def _show_fit(tally: Tally, details: Mapping[str, Any]) -> None:
    if "objective" in details:
        state = "Stopped before converging" if details.get("converged") is False else "Converged"
        steps = (
            f" after {counted(details['iterations'], 'iteration')}"
            if "iterations" in details
            else ""
        )
        say(f"{state}{steps}, at the objective {details['objective']:.6g}.")
    _show_tally(tally)
    if advice := tally.advice():
        say(advice, "  ")


def _show_tally(tally: Tally) -> None:
    show(tally.listing())
    say(tally.headline() + ".", "  ")


def _show_scores(title: str, scores: Mapping[str, float]) -> None:
    if scores:
        say()
        say(title)
        say(", ".join(f"{name} {value:.3f}" for name, value in scores.items()), "  ")
