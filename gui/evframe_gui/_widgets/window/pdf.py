"""A report as PDF, through Qt's own printing."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QBuffer, QEventLoop, QIODevice, QMarginsF, QSizeF
from PySide6.QtGui import QPageLayout, QPageSize, QPdfWriter, QTextDocument

from evframe._frontend import replacing

_DOTS_PER_INCH, _MARGIN_MM = 96, 16


def write_pdf(path: Path, html: str, title: str) -> None:
    QEventLoop()  # gives this thread the timers that Qt's text layout starts
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer, document = QPdfWriter(buffer), QTextDocument()
    writer.setTitle(title)
    writer.setResolution(_DOTS_PER_INCH)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(*[_MARGIN_MM] * 4), QPageLayout.Unit.Millimeter)
    document.documentLayout().setPaintDevice(writer)
    document.setPageSize(QSizeF(writer.width(), writer.height()))
    document.setHtml(html)
    document.print_(writer)
    with replacing(path) as file:
        file.write(buffer.data().data())
