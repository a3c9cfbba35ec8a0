"""review.csv: the decisions that a reader downloads from the report."""

from collections.abc import Collection
from pathlib import Path

from retinaseg.cohort.results_csv import Table, image_cell
from retinaseg.data.pairing import refuse_all
from retinaseg.sheets import read_sheet
from retinaseg.spreadsheet import as_cell

DECISION, NOTE = "review_decision", "review_note"


def read_review(path: Path, images: Collection[str]) -> Table:
    """`images` are the cells of results.csv."""
    table: Table = {DECISION: {}, NOTE: {}}
    problems = []
    for row in read_sheet(path):
        forms = (row.cells.get("image", ""), row["image"], image_cell(row["image"]))
        image, decision = next(filter(images.__contains__, forms), None), row[DECISION].lower()
        if image is None:
            problems.append(f"{row.place}: {row['image']} has no row in results.csv. Remove it.")
        elif image in table[DECISION]:
            problems.append(f"{row.place}: {image} has a decision already. Keep one.")
        elif decision not in ("accept", "exclude", "") or not row.has(DECISION):
            problems.append(
                f"{row.place}: give {DECISION} as accept or exclude, or leave it empty."
            )
        else:
            table[DECISION][image], table[NOTE][image] = decision, as_cell(row[NOTE])
    refuse_all(problems)
    return table
