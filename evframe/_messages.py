"""A message is data: a plain sentence, and the change that would settle it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class Remedy:
    """A change to a run. The command line shows it as a flag, and the app as a button.

    A value of ``None`` is one that the user must supply.

    >>> Remedy("Use 4 clusters", parameters={"n_clusters": 4}).title
    'Use 4 clusters'
    """

    title: str
    _: KW_ONLY
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """New values for the method's parameters."""
    spec: Mapping[str, Any] = field(default_factory=dict)
    """Fields of the ``RunSpec``. Lists and mappings add to what it has."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Fields of the ``ReadOptions``. Lists add to what they have."""


class Message(str):
    """A sentence that carries its remedies. Use it as a note, a warning's text or an error's.

    >>> message = Message("Two clusters coincide.", Remedy("Use 2", parameters={"n_clusters": 2}))
    >>> message == "Two clusters coincide.", message.remedies[0].parameters
    (True, {'n_clusters': 2})
    """

    remedies: tuple[Remedy, ...]

    def __new__(cls, text: str, *remedies: Remedy) -> Self:
        message = super().__new__(cls, text)
        message.remedies = remedies
        return message


def remedies_of(message: object) -> tuple[Remedy, ...]:
    """Those of a text, or of the error or warning that was made from one."""
    if isinstance(message, BaseException) and message.args:
        message = message.args[0]
    return message.remedies if isinstance(message, Message) else ()
