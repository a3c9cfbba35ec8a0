"""Where scores go, and how they are shown."""

from collections.abc import Iterable
from pathlib import Path

from rich.box import SIMPLE_HEAD
from rich.table import Column, Table

from retinaseg.cli.console import out, printable, say
from retinaseg.evaluation.scorecard import METRICS, SCORECARD_FILES, Scorecard
from retinaseg.evaluation.tables import ScoreTable, score_table
from retinaseg.ownership import refuse_to_replace


def results_folder(
    typed: str | Path, overwrite: bool, names: Iterable[str] = (*SCORECARD_FILES, "pictures")
) -> Path:
    """`names` are what the command will write there."""
    folder = Path(typed).expanduser()
    if not overwrite:
        refuse_to_replace(folder / name for name in names if (folder / name).exists())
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
