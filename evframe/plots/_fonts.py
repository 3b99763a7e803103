"""Fonts for the letters that matplotlib's own font lacks, such as Chinese, Japanese and Korean."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache


def families_for(texts: Iterable[str]) -> list[str]:
    """matplotlib's families, followed by installed ones that have the letters that those lack."""
    import matplotlib as mpl
    from matplotlib import font_manager

    families = list(mpl.rcParams["font.family"])
    lacking = {ord(letter) for text in texts for letter in text if letter.isprintable()}
    lacking -= _letters(str(font_manager.findfont(font_manager.FontProperties())))
    for name, path in _installed() if lacking else ():
        if lacking & _letters(path):
            families.append(name)
            lacking -= _letters(path)
            if not lacking:
                break
    return families


def _installed() -> Iterator[tuple[str, str]]:
    from matplotlib import font_manager

    manager = font_manager.fontManager
    # matplotlib lists the fonts once, and never notices one that is installed later.
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError, NotImplementedError):
            manager.addfont(path)
    fonts = (f for f in manager.ttflist if f.style == "normal" and "Last Resort" not in f.name)
    for font in sorted(fonts, key=lambda f: ("Sans" not in f.name, f.weight != 400, f.name)):
        yield font.name, font.fname


@cache
def _letters(path: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):
        return frozenset()
