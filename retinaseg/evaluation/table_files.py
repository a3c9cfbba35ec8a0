"""A table of scores as CSV, Markdown and LaTeX."""

import csv
import io
import re
from pathlib import Path

from retinaseg.evaluation.tables import ScoreTable
from retinaseg.imaging.files import write_bytes
from retinaseg.spreadsheet import as_text

LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
LATEX |= {sign: "\\" + sign for sign in "&%$#_{}"}


def as_markdown(table: ScoreTable) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*|<\[&]|\b_|_\b)", r"\\\1", " ".join(text.splitlines()))

    lines = [table.header, ["---"] * len(table.header), *table.rows]
    body = "".join(f"| {' | '.join(map(escaped, line))} |\n" for line in lines)
    return "\n".join([body, *(f"- {escaped(note)}" for note in table.notes)]) + "\n"


def as_latex(table: ScoreTable) -> str:
    def escaped(text: str) -> str:
        return " ".join(text.split()).translate(str.maketrans(LATEX))

    titles, body = table.header, table.rows
    if table.printed:
        titles = [*table.printed.values()]
        body = [[row[table.header.index(name)] for name in table.printed] for row in body]
    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in [titles, *body])
    lines = [
        r"\begin{table}",
        r"\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{escaped(' '.join(table.notes))}}}",
    ]
    lines += [rf"\begin{{tabular}}{{l{'r' * (len(titles) - 1)}}}", header, r"\hline", *rows]
    return "\n".join([*lines, r"\end{tabular}", r"\end{table}", ""])


def as_csv(table: ScoreTable) -> str:
    """The protocol stands in every row, so that no copied row loses it."""
    text = io.StringIO()
    rows = ([as_text(name), *cells, " ".join(table.notes)] for name, *cells in table.rows)
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([[*table.header, "protocol"], *rows])
    return text.getvalue()


FORMATS = {".csv": as_csv, ".md": as_markdown, ".tex": as_latex}


def table_names(*stems: str) -> list[str]:
    return [stem + suffix for stem in stems for suffix in FORMATS]


def write_formats(stem: Path, table: ScoreTable) -> None:
    for suffix, render in FORMATS.items():
        write_bytes(stem.with_suffix(suffix), render(table).encode(errors="backslashreplace"))
