"""Small tables of text, for a terminal and for a notebook."""

import html


def text_lines(cells: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.rjust, line, widths)) for line in cells]


def html_table(caption: str, cells: list[list[str]]) -> str:
    def row(line: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in line) + "</tr>"

    body = "".join(row(line, "td") for line in cells[1:])
    return f"<table><caption>{html.escape(caption)}</caption>{row(cells[0], 'th')}{body}</table>"
