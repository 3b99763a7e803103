"""Looking, unasked, for what would make held-out rows easier than new ones will be."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evframe._errors import InputError
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.doubt._bands import Bands
from evframe.doubt._dependence import Neighbourhoods, loss_by, loss_with_age, trial_rows
from evframe.doubt._splits import Splitter
from evframe.prepare._features import Feature
from evframe.prepare._preparation import Preparation
from evframe.tables._identifiers import is_id_name
from evframe.tables._table import Column
from evframe.tasks._holding_out import groups_of, time_of
from evframe.tasks._problem import Problem

_LEAST_ROWS = 100
_MOST_CELLS, _MOST_ROWS = 4_000_000, 50_000
_LEAST_LIKENESS = 0.1
_MOST_TRIED = 2
_LEAST_VALUES, _LEAST_IF_NAMED = 20, 5
"""The fewest values of a column that could be a group. Any fewer are likely plain categories."""
_GROUP_NAME = re.compile(
    r"(?i:(.*[\W_])?(site|cent(re|er)|hospital|clinic|school|store|branch|speaker|person|user"
    r"|household|family|device|machine|batch|session|farm|team))"
)
_MANY_VALUES, _UNEVEN, _MOSTLY = 100, 2, 0.9
_LEAST_TIMES = 4
_TIME_NAME = re.compile(r"(?i:(.*[\W_])?(year|quarter|month|week|period|wave|date|time(stamp)?))")
_NO_TIME_NAME = re.compile(r"(?i:.*(birth|born|dob|built|[\W_]per[\W_]).*)")


@dataclass(frozen=True, eq=False)
class Suspicion:
    problem: Problem

    def caveats(self) -> list[str]:
        """Each says why the promise may not hold for new rows, with two figures and a remedy."""
        spec, found = self.problem.spec, list[str]()
        if not self._can_tell:
            return []
        if spec.group is None:
            found += [*self._of_groups()][:1]
        if spec.time is None:
            found += [*self._of_times()][:1]
        if not found and spec.group is None and spec.time is None:
            found += self._of_twins()
        return found

    def ageing(self) -> Iterator[str]:
        times = self.problem.splitter.times
        if times is None or not self._can_tell:
            return
        rows = self._rows[~np.isnan(times[self._rows])]
        if (
            len(rows := rows[trial_rows(Splitter(), len(rows))] if len(rows) else rows)
            < _LEAST_ROWS
        ):
            return
        if (loss := loss_with_age(times[rows], self._matrix(rows), self._classes[rows])).matters:
            yield (
                f"Models of this table decay. For the latest third of the rows, a quick model of "
                f"the third before {self._is_right} {loss.alike:.0%} of the time, and one of the "
                f"earliest third {loss.new:.0%}. Test this one on each new file, and recalibrate "
                "it."
            )

    @property
    def _can_tell(self) -> bool:
        return len(self._rows) >= _LEAST_ROWS and not self.problem.dissimilarities

    @cached_property
    def _rows(self) -> Array:
        """The rows with a known class, but only one of each set of copies."""
        rows, groups = self.problem.training_rows, self.problem.splitter.groups
        if groups is None or self.problem.spec.group:
            return rows
        return np.sort(rows[np.unique(groups[rows], return_index=True)[1]])

    @cached_property
    def _sample(self) -> Array:
        most = np.clip(_MOST_CELLS // len(self._preparation.owners("matrix")), 500, _MOST_ROWS)
        return np.sort(np.random.default_rng(0).permutation(self._rows)[:most])

    @cached_property
    def _classes(self) -> Array:
        import pandas as pd

        y = self.problem.y
        assert y is not None
        if self._of_amounts:
            return Bands.of(y[self.problem.training_rows]).codes(y)
        return pd.factorize(y)[0]

    @property
    def _of_amounts(self) -> bool:
        return self.problem.y is not None and self.problem.y.dtype.kind == "f"

    @property
    def _is_right(self) -> str:
        return "names the right quarter of the amounts" if self._of_amounts else "is right"

    @cached_property
    def _preparation(self) -> Preparation:
        some = self._rows[:: len(self._rows) // _MOST_ROWS + 1]
        return Preparation.fit(self.problem.features.take(some))

    @cached_property
    def _near(self) -> Neighbourhoods:
        return Neighbourhoods.of(self._matrix(self._sample))

    def _matrix(self, rows: Array) -> Array:
        return self._preparation.matrix(self.problem.features.take(rows))

    def _columns(self) -> Iterator[Column]:
        spec = self.problem.spec
        taken = {spec.target, spec.time, spec.weight, spec.group}
        return (c for c in self.problem.table if c.name not in taken and c.role != "id")

    def _of_groups(self) -> Iterator[Message]:
        problem, likeness = self.problem, {}
        for column in self._columns():
            if (values := _as_groups(column, problem.rows[self._sample])) is not None:
                likeness[column.name] = self._near.likeness(values, self._classes[self._sample])
        for name in sorted(likeness, key=lambda name: -likeness[name])[:_MOST_TRIED]:
            if likeness[name] < _LEAST_LIKENESS:
                return
            groups = groups_of(problem.table, replace(problem.spec, group=name), problem.rows)
            if figures := self._tried("groups", replace(problem.splitter, groups=groups)):
                yield Message(
                    f"Rows with the same {name!r} are alike. A quick model {self._is_right} "
                    f"{figures[0]} of the time if it has learnt other rows of that {name!r}, and "
                    f"{figures[1]} if it has not.",
                    Remedy(f"Hold out whole groups of {name}", spec={"group": name}),
                )
                return

    def _of_times(self) -> Iterator[Message]:
        problem = self.problem
        for column in [*filter(_could_be_time, problem.table)][:_MOST_TRIED]:
            if column.name in (problem.spec.target, problem.spec.group):
                continue
            with suppress(InputError):  # its cells are no times after all
                time = time_of(problem.table, column.name, problem.spec).take(problem.rows)
                times = np.where(time.blank, np.nan, time.values)
                if len(np.unique(times[self._sample])) < _LEAST_TIMES:
                    continue
                if figures := self._tried("times", replace(problem.splitter, times=times)):
                    yield Message(
                        f"The rows change with {column.name!r}. A quick model {self._is_right} "
                        f"{figures[0]} of the time if it has learnt rows of every period, and "
                        f"{figures[1]} if only earlier ones.",
                        Remedy(f"Judge by earlier {column.name}", spec={"time": column.name}),
                    )
                    return

    def _of_twins(self) -> Iterator[Message]:
        share, loss = self._near.twins(self._classes[self._sample])
        answer = "quarter of the amounts" if self._of_amounts else "class"
        if loss.matters and 1 - loss.alike < (1 - loss.new) / 2:
            yield Message(
                f"{share:.0%} of the rows have a near twin, which has their {answer} "
                f"{loss.alike:.0%} of the time, against {loss.new:.0%} for other close rows. They "
                "may be repeated measurements, or made-up copies.",
                Remedy("Name the column that ties them", spec={"group": None}),
            )

    def _tried(self, tie: str, splitter: Splitter) -> tuple[str, str] | None:
        """A quick model's accuracy without that tie and with it, if they differ."""
        rows = self._rows[trial_rows(splitter.take(self._rows), len(self._rows))]
        loss = loss_by(tie, splitter.take(rows), self._matrix(rows), self._classes[rows])
        return (f"{loss.alike:.0%}", f"{loss.new:.0%}") if loss.matters else None


def _as_groups(column: Column, rows: Array) -> Array | None:
    """Its values in these rows, if they are many, repeat, and do not look like measurements."""
    if column.numbers is None or len(column.bad):
        values = Feature.of_categories(column).values[rows]
    elif ((values := np.nan_to_num(column.numbers[rows], nan=-1)) % 1).any():
        return None
    sizes = np.unique(values, return_counts=True)[1]
    if len(sizes) >= _MOSTLY * len(rows) or sizes.max() >= len(rows) / 2:
        return None
    if is_id_name(column.name) or _GROUP_NAME.fullmatch(column.name):
        return values if len(sizes) >= _LEAST_IF_NAMED else None
    # A measurement has a few dozen values, some far commoner than others.
    is_measured = len(sizes) < _MANY_VALUES and sizes.max() > _UNEVEN * np.median(sizes)
    if len(sizes) < _LEAST_VALUES or (column.kind == "number" and is_measured):
        return None
    return values


def _could_be_time(column: Column) -> bool:
    is_named = column.kind == "date" or _TIME_NAME.fullmatch(column.name)
    return bool(is_named and not _NO_TIME_NAME.fullmatch(column.name))
