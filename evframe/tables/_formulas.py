"""Formulas in a workbook that a program wrote, and no spreadsheet has calculated since."""

from __future__ import annotations

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from evframe._errors import counted

_FORMULA_END = re.compile(rb"(?:</f>|<f [^>]*/>)\s*(?:<v ?/>|<v>(?P<value>[^<]*)</v>)?")
_ADVICE = "Open the workbook in a spreadsheet program, and save it again."


def formula_notes(path: Path, sheet: str) -> list[str]:
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(archive.namelist()):
            return []
        cells = archive.read(_part_of(archive, sheet))
        awaits_calculation = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    if b"</f>" not in cells:
        return []
    values = [m["value"] for m in _FORMULA_END.finditer(cells) if not _gives_text(cells, m.start())]
    if blank := sum(not value for value in values):
        return [f"Never calculated, and so read as blanks: {counted(blank, 'formula')}. {_ADVICE}"]
    if awaits_calculation and set(values) == {b"0"}:  # what XlsxWriter puts in their place
        formulas = counted(len(values), "formula")
        return [f"Never calculated, and so read as 0: {formulas}. {_ADVICE}"]
    return []


def _gives_text(cells: bytes, end: int) -> bool:
    """Such a formula was calculated, though its text may be empty."""
    return b't="str"' in cells[cells.rfind(b"<c ", 0, end) : end].partition(b">")[0]


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    entry = next(each for each in book.iterfind("{*}sheets/*") if each.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"
