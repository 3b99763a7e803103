"""Which columns a run uses, and what becomes of them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from evframe._errors import InputError, listed
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.prepare._encoder import TableEncoder
from evframe.prepare._features import Feature, Features, matrix_of
from evframe.prepare._hints import hints, wild_cells
from evframe.prepare._kinds import read_feature, usable
from evframe.prepare._preparation import Preparation
from evframe.prepare._scaling import ScaledNumbers, Scaling
from evframe.prepare.codings._coding import Declared
from evframe.tables._table import Table


@dataclass(frozen=True)
class EveryKind:
    """A job's way: every usable column, each with a coding for its kind."""

    expands: bool = True
    """Whether texts and lists are recognised. Otherwise such a cell is one category."""

    hints = staticmethod(hints)

    def read(self, table: Table, name: str, declared: Declared) -> Feature:
        return read_feature(table, name, declared, self.expands)

    def offer(self, table: Table, name: str, declared: Declared) -> tuple[Feature | None, str]:
        """The column as a feature, or else why it is none."""
        if table[name].role != "id" or name in (*declared.categories, *declared.text):
            return usable(table, name, declared, self.expands)
        if table[name].kind == "text":  # sentences never repeat either
            feature, _ = usable(table, name, declared, self.expands)
            if feature and feature.kind == "text":
                return feature, ""
        return None, "it names the rows"

    def fit(
        self,
        estimator: Any,
        features: Features,
        scale: bool,
        impute: bool,
        target: Array | None = None,
    ) -> TableEncoder:
        return Preparation.fit_for(estimator, features, scale=scale, impute=impute, target=target)

    def nothing_to_use(self, table: Table, reasons: str) -> InputError:
        why = f"Left out: {reasons}." if reasons else "Every column has another role."
        return InputError(f"{table.name} has no usable column. {why}")


class NumbersOnly:
    """A method's way, as in its paper: the columns of numbers, standardised."""

    hints = staticmethod(wild_cells)

    def read(self, table: Table, name: str, declared: Declared) -> Feature:
        return Feature.of_numbers(table, name, declared.missing_codes.get(name, ()))

    def offer(self, table: Table, name: str, declared: Declared) -> tuple[Feature | None, str]:
        if table[name].role != "feature":
            return None, table[name].remark
        return self.read(table, name, declared), ""

    def fit(
        self,
        estimator: Any,
        features: Features,
        scale: bool,
        impute: bool,
        target: Array | None = None,
    ) -> TableEncoder:
        if void := [feature.name for feature in features if feature.blank.all()]:
            raise InputError(f"Column {void[0]!r} has no values at all. Ignore it.")
        return ScaledNumbers(Scaling.fit(matrix_of(features), scale=scale, impute=impute))

    def nothing_to_use(self, table: Table, reasons: str) -> InputError:
        text = (
            f"{table.name} has no column of numbers to use as a feature. It was read as: "
            f"{table.options.describe() or 'given'}; columns {listed(map(repr, table.names))}."
        )
        remedy = Remedy("Set the header row, if that is wrong", options={"header_row": None})
        return InputError(Message(text, remedy))
