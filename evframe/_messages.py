"""A message is data: a plain sentence, and the change that would settle it."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

_FLAGS = {
    "algorithm": "method",
    "categories": "category",
    "missing_codes": "missing-code",
    "missing_words": "missing-word",
    "orders": "order",
}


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

    def flags(self) -> str:
        """The change as the command line takes it."""
        words = [f"-p {_quoted(f'{k}={_joined(v)}')}" for k, v in self.parameters.items()]
        for name, value in (*self.spec.items(), *self.options.items()):
            words += _flags(_FLAGS.get(name, name.replace("_", "-")), value)
        return " ".join(words)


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


def only_remedies(message: str, applies: Callable[[Remedy], bool]) -> str:
    """The message, without the remedies that do not apply."""
    remedies = remedies_of(message)
    return Message(message, *filter(applies, remedies)) if remedies else message


def sentence_of(error: BaseException) -> str:
    """Its text without the flags, and still with its remedies."""
    return error.args[0] if remedies_of(error) else str(error)


def with_flags(message: object) -> str:
    """The sentence, followed by each remedy and its flags."""
    remedies = (f"{remedy.title} ({remedy.flags()})." for remedy in remedies_of(message))
    return " ".join([str(message), *remedies])


def _flags(flag: str, value: Any) -> Iterator[str]:
    if value is None or value is True:
        yield f"--{flag}"
    elif isinstance(value, Mapping):
        yield from (f"--{flag} {_quoted(f'{k}={_joined(v)}')}" for k, v in value.items())
    else:
        values = value if isinstance(value, list | tuple) else [value]
        yield from (f"--{flag} {_quoted(str(each))}" for each in values)


def _joined(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _quoted(text: str) -> str:
    """In double quotes where they will do, since those are the ones that Windows knows too."""
    plain = shlex.quote(text) == text or set(text) & set('"$`\\!')
    return shlex.quote(text) if plain else f'"{text}"'
