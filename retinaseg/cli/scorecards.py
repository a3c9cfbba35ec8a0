"""Where scores go, and how they are shown."""

from pathlib import Path

from rich.box import SIMPLE_HEAD
from rich.table import Column, Table

from retinaseg.cli.console import out, printable, say
from retinaseg.errors import UserError
from retinaseg.evaluation.scorecard import METRICS, Scorecard
from retinaseg.evaluation.tables import ScoreTable, score_table


def results_folder(typed: str | Path, overwrite: bool, marker: str = METRICS) -> Path:
    folder = Path(typed).expanduser()
    if (folder / marker).exists() and not overwrite:
        raise UserError(f"{folder} holds a result already. Give another --out, or add --overwrite.")
    return folder


def show(scores: ScoreTable) -> None:
    columns = [Column(title, overflow="fold") for title in scores.header]
    table = Table(*columns, box=SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    for row in scores.rows:
        table.add_row(*map(printable, row))
    out.print(table, soft_wrap=False, crop=False)
    say("\n".join(scores.notes))


def publish(scorecard: Scorecard, folder: Path) -> None:
    scorecard.save(folder)
    show(score_table(scorecard.metrics))
    say(f"Written to {folder / METRICS}, with tables and curves beside it.")
