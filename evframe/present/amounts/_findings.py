"""A result of amounts, read together with its table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from evframe._errors import counted
from evframe.belief._sets import Array
from evframe.doubt._intervals import Intervals
from evframe.doubt._trials import ErrorRate
from evframe.plots import Listing, Plot
from evframe.prepare._features import amount_text
from evframe.present._answer import Answer
from evframe.present._why import in_words
from evframe.present.amounts import _promise_words
from evframe.present.amounts._plots import against_truths, by_estimate
from evframe.present.amounts._tally import AmountTally
from evframe.tasks._amount_scores import sums_of


class AmountFindings(Answer):
    """What ``Findings`` gives for amounts."""

    groups = ()
    _broken = staticmethod(_promise_words.broken)

    @property
    def _intervals(self) -> Intervals:
        assert self.result._intervals
        return self.result._intervals

    @cached_property
    def truth(self) -> Array:
        """Each row's true amount, or NaN."""
        known = self.task.true_classes(self.table, self.result)
        return np.full(len(self.result.rows), np.nan) if known is None else known

    @cached_property
    def tally(self) -> AmountTally:
        statuses = ["usual"] if self._intervals.promise.within is None else ["certain", "ambiguous"]
        found = self._intervals.status()
        sizes = {name: int((found == name).sum()) for name in (*statuses, "outlier")}
        return AmountTally(sizes, self.result.task)

    @cached_property
    def answers(self) -> dict[str, Array]:
        intervals, promise = self._intervals, self._intervals.promise
        columns = dict(
            zip(("estimate", "low", "high"), (intervals.estimates, *intervals.ends), strict=True)
        )
        columns["status"] = intervals.status().astype(object)
        if promise.tolerance:
            columns["confidence"] = intervals.confidence
        columns["outlier_score"] = intervals.outlier_score
        if promise.above is not None:
            names = "bel(above)", "p(above)", "pl(above)"
            columns |= zip(names, intervals.above(promise.above), strict=True)
        return columns | self._unusual_in() | dict(intervals.extras)

    # In words

    def story(self) -> list[str]:
        sentences = [*self._first_words(), *self.task.headline(self.result), self._counts()]
        sentences += in_words(self._why.cause[self.judged], None)
        return [*sentences, *self._of_the_limit(), self.promise()]

    def promise(self) -> str:
        if self.objections():
            return _promise_words.withdrawn(self.task)
        promise = self._intervals.promise
        rests_on_these = self.result.model and promise.truth is not None
        unit, advice = self.task.unit, self.task.measuring(self.result)
        return _promise_words.claim(promise, unit, advice, () if rests_on_these else self._rates)

    def objections(self) -> list[str]:
        return [*self._broken(self._intervals.promise, self._rates, self.task), *self.result._drift]

    def sentence(self, row: int) -> str:
        text = f"About {self._texts('estimate', [row])[0]}, {self._spans([row])[0]}."
        if self._is_outlier[row]:
            return f"An outlier: it is unlike the rows that were learnt. {text}"
        if not (tolerance := self._intervals.promise.tolerance):
            return text
        chance = f"{min(self._intervals.confidence[row], 0.99):.0%} likely to be within {tolerance}"
        return f"{'Certain' if self._intervals.is_certain[row] else 'In doubt'}: {chance}. {text}"

    def row_story(self, row: int) -> list[str]:
        sentences = [self.sentence(row), *self._why_of(row)]
        if self.has_columns and self._is_outlier[row]:
            sentences += [f"What makes it one: {t}." for t in self._oddities(np.array([row])) if t]
        sentences += self._dissent_on(row)
        if not np.isnan(self.truth[row]):
            sentences.append(f"Its true amount is {amount_text(self.truth[row], 6)}.")
        return sentences

    def _counts(self) -> str:
        (low, high), sizes, total = self._intervals.ends, self.tally.sizes, len(self.result.rows)
        parts = []
        if tolerance := self._intervals.promise.tolerance:
            certain = sizes["certain"]
            parts.append(f"{certain:,} ({certain / total:.0%}) certain to within {tolerance}")
            parts += [f"{sizes['ambiguous']:,} in doubt"] if sizes["ambiguous"] else []
        parts += [f"{sizes['outlier']:,} unlike the rest"] if sizes["outlier"] else []
        text = counted(total, self.task.unit) + (f": {'; '.join(parts)}." if parts else ".")
        if not np.isfinite(widths := high - low).all():
            return text
        narrow, usual, wide = (
            amount_text(each, 3) for each in np.quantile(widths, [0.1, 0.5, 0.9])
        )
        spread = f", and four in five from {narrow} to {wide}" if narrow != wide else ""
        return f"{text} The median interval is {usual} wide{spread}."

    def _of_the_limit(self) -> Iterator[str]:
        if (limit := self._intervals.promise.above) is None:
            return
        risk, answers = self._intervals.promise.risk, self.answers
        over, under = (
            (answers["bel(above)"] >= 1 - risk).sum(),
            (answers["pl(above)"] <= risk).sum(),
        )
        yield (
            f"The whole interval lies above {amount_text(limit, 6)} for "
            f"{counted(over, self.task.unit)}, and at or below it for {under:,}; "
            f"{len(self.result.rows) - over - under:,} could go either way."
        )

    # Small tables and plots

    def doubtful(self, count: int = 15) -> Listing:
        """The rows whose estimate is the least likely to do, or else whose interval is widest."""
        intervals, title = self._intervals, f"The most doubtful {self.task.unit}s"
        rows = np.flatnonzero(~intervals.is_certain & ~self._is_outlier & self.judged)
        sureness = intervals.confidence if intervals.promise.tolerance else -intervals.scales
        rows = rows[np.argsort(sureness[rows], kind="stable")][:count]
        more = {"confidence": sureness[rows], "why": self._why.cause[rows]}
        columns = self._shown(rows) | (more if intervals.promise.tolerance else {})
        return self._listing(title, rows, columns)

    def disputed(self, count: int = 15) -> Listing:
        """A fusion's cases on which some source dissents, or else the doubtful rows."""
        if "dissenting" not in (extras := self._intervals.extras):
            return self.doubtful(count)
        rows = np.flatnonzero(extras["dissenting"] != "")
        rows = rows[np.argsort(-extras["conflict"][rows], kind="stable")][:count]
        return self._disputes(rows, self._shown(rows), "Those of most conflict come first.")

    def outliers(self, count: int = 15) -> Listing | None:
        if not self.has_columns:
            return None
        rows = self._strangest(count)
        columns = {
            "estimate": self._texts("estimate", rows),
            "what makes it one": self._oddities(rows),
        }
        return self._listing("Outliers", rows, columns, "The strangest come first.")

    def suspects(self, count: int = 15) -> Listing | None:
        """The given amounts that lie farthest outside their intervals."""
        if self.result.promise != "measured":
            return None
        intervals = self._intervals
        rows = np.flatnonzero(intervals.misses(self.truth) & self.judged)
        gaps = np.abs(self.truth - intervals.estimates)[rows] / intervals.scales[rows]
        rows = rows[np.argsort(-gaps, kind="stable")][:count]
        columns = {
            "given as": [amount_text(each, 6) for each in self.truth[rows]],
            **self._shown(rows),
        }
        caption = "Judged by models that had not learnt these rows. They are worth checking first."
        return self._listing("Amounts that look wrong", rows, columns, caption)

    def scatter(self) -> Plot:
        """The estimates against the truths, or if none is known, with their intervals."""
        name, known = self.result.spec.target or "amount", ~np.isnan(self.truth) & self.judged
        if known.any():
            return against_truths(self._intervals, self.truth, np.flatnonzero(known), name)
        return by_estimate(self._intervals, name, self.task.unit)

    def profiles(self) -> None:
        """Amounts have no groups to set apart."""

    def _shown(self, rows: Array) -> dict[str, Any]:
        return {"estimate": self._texts("estimate", rows), "interval": self._spans(rows)}

    def _texts(self, column: str, rows: Any) -> list[str]:
        return [amount_text(each) for each in self.answers[column][rows].tolist()]

    def _spans(self, rows: Any) -> list[str]:
        ends = zip(self._texts("low", rows), self._texts("high", rows), strict=True)
        return [
            "with no upper end" if high == "inf" else f"from {low} to {high}" for low, high in ends
        ]

    # As any answer

    @property
    def _in_doubt(self) -> Array:
        return self._intervals.status() == "ambiguous"

    @property
    def _is_ignorant(self) -> Array:
        return super()._is_ignorant | self.task.can_always_learn_more

    @property
    def _kinds(self) -> Array:
        return np.zeros(len(self.result.rows), dtype=int)

    @cached_property
    def _rates(self) -> tuple[ErrorRate, ...]:
        return self._intervals.seen(self.truth)

    def _sums(self) -> Counter[Any]:
        return sums_of(self.truth, self._intervals)

    def _answer_columns(self) -> dict[str, Array]:
        return self.answers

    def _evidence_columns(self) -> dict[str, Array]:
        return {}

    def _cautions(self) -> Iterator[str]:
        return _promise_words.cautions(self._intervals.promise)

    def _worth_a_look(self, count: int = 15) -> list[Listing]:
        found = self.doubtful(count), self.outliers(count), self.suspects(count)
        return [*filter(None, (*found, self.to_label(count)))]
