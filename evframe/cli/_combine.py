"""``evframe combine``."""

from __future__ import annotations

import csv
from typing import Annotated, Any

from evframe._errors import TotalConflictError, counted, unknown_name
from evframe.belief import combination_rules
from evframe.cli import _options as o
from evframe.cli._output import say, show
from evframe.files import read_sources, read_table
from evframe.present._combination import Combination
from evframe.runs._examples import EXAMPLE_PREFIX
from evframe.tasks._options import DIALECT, PARAMETERS

ROAD_SCENE = f"{EXAMPLE_PREFIX}road-scene"


@o.with_options(PARAMETERS, *DIALECT)
def combine(
    file: Annotated[str, o.argument("FILE")],
    rule: Annotated[str, o.option(help="The rule (dempster).", metavar="NAME")] = "dempster",
    frame: Annotated[str | None, o.option(help="Every hypothesis.", metavar="A,B,...")] = None,
    rescale: Annotated[
        bool, o.option("--rescale", help="Divide each source's masses by their sum.")
    ] = False,
    compare: Annotated[bool, o.option("--compare", help="Show every rule side by side.")] = False,
    weights: Annotated[
        o.Texts, o.option("--weight", help="How much a source counts.", metavar="SOURCE=W")
    ] = None,
    **given: Any,
) -> None:
    """Fuse the sources in a table.

    FILE has the columns source, set, mass and, if you like, reliability. Write a set as a|b, and
    the whole frame as *. Try example:road-scene.
    """
    labels = (
        [label.strip() for label in next(csv.reader([frame], skipinitialspace=True))]
        if frame
        else []
    )
    if file == ROAD_SCENE:
        sources, labels = Combination.road_scene(), list(Combination.road_scene().labels)
    else:
        sources = read_sources(read_table(file, **o.read_options(given)), labels)
    settings = _settings(rule, given["parameters"], weights)
    try:
        fusion = Combination.of(sources, rule, rescale=rescale, **settings)
    except TotalConflictError:
        if not compare:
            raise
        show(Combination.compare_rules(sources, rescale=rescale))
        return
    say(f"{counted(len(fusion.sources), 'source')}, combined by the rule {rule}.")
    origin = "" if labels else " These are the labels mentioned; --frame names any others."
    say(f"Frame: {', '.join(sources.labels)}.{origin}")
    say(f"Conflict: {fusion.conflict:.6g}")
    show(fusion.masses(), digits=6)
    show(fusion.hypotheses(), 200, digits=6)
    say()
    say(f"By interval dominance: {fusion.decision()}")
    if disagreement := fusion.disagreement():
        show(disagreement)
    if compare:
        show(Combination.compare_rules(sources, rescale=rescale))


def _settings(rule: str, parameters: o.Texts, weights: o.Texts) -> dict[str, Any]:
    declared, settings = combination_rules().get(rule), dict[str, Any]()
    infos = {info.name: info for info in declared.parameters()} if declared else {}
    for name, text in o.assignments(parameters, "-p").items():
        if name not in infos:
            raise unknown_name(f"{rule} parameter", name, infos)
        settings[name] = infos[name].parse(text)
    if weights:
        settings["weights"] = {
            name: ".".join(parts) for name, parts in o.lists(weights, "--weight").items()
        }
    return settings
