"""What goes with a folder's table into a paper: every measure, a dictionary, and the methods."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from retinaseg import __version__
from retinaseg.cohort.folder import DICTIONARY, LONG_TABLE, METHODS, PhotoRecord
from retinaseg.cohort.results_csv import image_cell, rounded, write_csv
from retinaseg.imaging.files import write_bytes

if TYPE_CHECKING:
    from retinaseg.measures.definitions import Measure

DOCUMENTS = (LONG_TABLE, DICTIONARY, METHODS)
PLAIN_COLUMNS = {
    "file": "the photograph's file name",
    "image": "its path below the input folder, or as the sheet gives it",
    "status": "ok; rejected if it is not one fundus photograph; failed if it cannot be read",
    "reason": "why it was rejected or failed",
    "mask": "the path of the vessel mask",
    "probability": "the path of the vessel probabilities",
    "overlay": "the path of the findings drawn on the photograph",
    "artery_vein": "the path of the picture with arteries red, veins blue and crossings green",
    "disc": "the path of the optic disc's mask",
    "notes": "why cells are empty, and what else to know about the row",
    "review_decision": "accept or exclude, from review.csv",
    "review_note": "the reviewer's note, from review.csv",
}


def write_documents(
    folder: Path,
    records: Sequence[PhotoRecord],
    measures: Sequence[Measure],
    header: Sequence[str],
    method: Mapping[str, Any],
) -> None:
    columns = {column.name: column for each in measures for column in each.columns}
    measured = (
        (image_cell(record.image), record.measures) for record in records if record.measures
    )
    write_csv(
        folder / LONG_TABLE,
        ["image", "measure", "value", "unit"],
        (
            [image, n, rounded(own.get(n)), c.unit]
            for image, own in measured
            for n, c in columns.items()
        ),
    )
    entries = [
        [name, "results.csv", "", PLAIN_COLUMNS.get(name, "your own column"), ""]
        for name in header
        if name not in columns
    ]
    entries += [
        [
            c.name,
            f"results.csv, {LONG_TABLE}" if c.is_usual else LONG_TABLE,
            c.unit,
            c.definition,
            c.caveat,
        ]
        for c in columns.values()
    ]
    write_csv(folder / DICTIONARY, ["column", "file", "unit", "definition", "caveat"], entries)
    write_bytes(
        folder / METHODS, _methods(records, measures, method).encode(errors="backslashreplace")
    )


def _methods(
    records: Sequence[PhotoRecord], measures: Sequence[Measure], method: Mapping[str, Any]
) -> str:
    done = [record for record in records if record.status == "ok"]
    if "masks" in method:
        vessels = "Vessel masks were supplied by the user."
    else:
        style = f", in the labelling style of {method['style']}" if "style" in method else ""
        vessels = (
            f"Vessels were segmented with the weights of SHA-256 {method['weights_sha256'][:12]}"
            f"{style}, at a threshold of {method['threshold']:.4g}."
        )
    sentences = [
        f"Fundus photographs were analysed with retinaseg {__version__}: {len(done)} of "
        f"{len(records)} were measured.",
        vessels,
        *(each.method for each in measures),
        f"{DICTIONARY} defines every measure.",
    ]
    if corrected := sum(bool(record.corrected) for record in done):
        sentences.insert(2, f"The user corrected the masks of {corrected} photographs.")
    if unusable := sum(record.measures.get("usable") == "no" for record in done):
        sentences.insert(1, f"{unusable} of those were marked unusable, and keep their rows.")
    if method.get("min_quality") is not None:
        sentences.insert(-1, f"Here the least quality was set to {method['min_quality']:g}.")
    references = (f"- {source}" for each in measures for source in each.references)
    return "\n".join(["# Methods", "", " ".join(filter(None, sentences)), "", *references, ""])
