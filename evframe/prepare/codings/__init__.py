"""One coding for each kind of column. The first that takes a column reads it."""

from evframe.prepare.codings._categories import CategoryCoding
from evframe.prepare.codings._choices import ChoiceCoding
from evframe.prepare.codings._coding import Coding
from evframe.prepare.codings._dates import DateCoding
from evframe.prepare.codings._numbers import NumberCoding
from evframe.prepare.codings._text import TextCoding

PLAIN_CODINGS: list[type[Coding]] = [CategoryCoding, DateCoding, NumberCoding]
"""Those that take a cell as one value."""
CODINGS: list[type[Coding]] = [ChoiceCoding, TextCoding, *PLAIN_CODINGS]
