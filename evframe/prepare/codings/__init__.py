"""One coding for each kind of column. The first that takes a column reads it."""

from evframe.prepare.codings._categories import CategoryCoding
from evframe.prepare.codings._coding import Coding
from evframe.prepare.codings._dates import DateCoding
from evframe.prepare.codings._numbers import NumberCoding

CODINGS: list[type[Coding]] = [CategoryCoding, DateCoding, NumberCoding]
