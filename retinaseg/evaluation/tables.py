"""Results as tables: for the terminal, and as CSV, Markdown and LaTeX."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retinaseg.evaluation.tally import REGIONS
from retinaseg.imaging.files import write_bytes
from retinaseg.spreadsheet import as_text

TITLES = {
    "f1": "F1",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "auc_roc": "AUC (ROC)",
    "auc_pr": "AUC (PR)",
    "mcc": "MCC",
    "iou": "IoU",
    "mean_dice": "Mean image Dice",
    "cl_dice": "clDice",
    "connectivity_error": "Connectivity error",
    "sensitivity_thin": "Sensitivity, thin",
    "sensitivity_middle": "Sensitivity, middle",
    "sensitivity_wide": "Sensitivity, wide",
}
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
LATEX |= {sign: "\\" + sign for sign in "&%$#_{}"}


@dataclass(frozen=True)
class Sheet:
    """Each row starts with a name, which may be a user's; `notes` state the protocol."""

    header: list[str]
    rows: list[list[str]]
    notes: list[str]


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}" if abs(value) > 1 else f"{value:.4f}"


def span(ends: list[float] | None) -> str:
    return f"({number(ends[0])}, {number(ends[1])})" if ends else ""


def caveat(protocol: dict[str, Any]) -> str:
    seen = len(protocol["seen_in_training"] or ())
    return (
        f"NOT A TEST RESULT: {seen} of these images trained or tuned the weights." if seen else ""
    )


def data_note(protocol: dict[str, Any]) -> str:
    return (
        f"Data: {protocol['dataset']}, split {protocol['split']}, {len(protocol['images'])} test "
        f"images against the first observer. FOV: {protocol['fov']}."
    )


def _notes(record: dict[str, Any]) -> list[str]:
    protocol, threshold = record["protocol"], record["threshold"]
    thresholds = threshold if isinstance(threshold, list) else [threshold]
    notes = [
        f"Source: {record['source']['name']}",
        data_note(protocol),
        f"Threshold: {', '.join(f'{t:.4g}' for t in thresholds)}, {protocol['threshold_source']}.",
    ]
    if record["seconds_per_image"] is not None:
        form = f", {protocol['form']} form" if protocol["form"] else ""
        notes.append(
            f"Inference: flips {'on' if protocol['flips'] else 'off'}, {protocol['precision']}"
            f"{form}, {record['seconds_per_image']:.3f} s an image."
        )
    if protocol.get("masks_only"):
        notes.append("The maps are masks, so each area is that of a curve with one point.")
    return [*notes, *filter(None, [caveat(protocol)])]


def score_table(record: dict[str, Any]) -> Sheet:
    intervals, second = record["intervals"], record["second_observer"]
    header = ["Pooled over pixels", "Region", "Result"]
    header += ["95% interval"] * bool(intervals) + ["Second observer"] * bool(second)
    rows = []
    for region, where in zip(REGIONS, ("inside the FOV", "whole frame"), strict=True):
        for key in filter(record[region].__contains__, TITLES):
            rows.append([TITLES[key], where, number(record[region][key])])
            rows[-1] += [span(intervals[region][key])] if intervals else []
            rows[-1] += [number(second[region].get(key))] if second else []
    return Sheet(header, rows, _notes(record))


def image_table(record: dict[str, Any]) -> Sheet:
    keys = [(r, key) for r in REGIONS for key in TITLES if key in record[r] and key != "mean_dice"]
    rows = [
        [image, *(number(scores[region][key]) for region, key in keys)]
        for image, scores in record["per_image"].items()
    ]
    return Sheet(["image", *(f"{region}_{key}" for region, key in keys)], rows, _notes(record))


def as_markdown(sheet: Sheet) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*|<\[&]|\b_|_\b)", r"\\\1", " ".join(text.splitlines()))

    lines = [sheet.header, ["---"] * len(sheet.header), *sheet.rows]
    table = "".join(f"| {' | '.join(map(escaped, line))} |\n" for line in lines)
    return "\n".join([table, *(f"- {escaped(note)}" for note in sheet.notes)]) + "\n"


def as_latex(sheet: Sheet) -> str:
    def escaped(text: str) -> str:
        return " ".join(text.split()).translate(str.maketrans(LATEX))

    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in [sheet.header, *sheet.rows])
    lines = [r"\begin{table}", rf"\caption{{{escaped(' '.join(sheet.notes))}}}"]
    lines += [rf"\begin{{tabular}}{{l{'r' * (len(sheet.header) - 1)}}}", header, r"\hline", *rows]
    return "\n".join([*lines, r"\end{tabular}", r"\end{table}", ""])


def as_csv(sheet: Sheet) -> str:
    """The protocol stands in every row, so that no copied row loses it."""
    text = io.StringIO()
    rows = ([as_text(name), *cells, " ".join(sheet.notes)] for name, *cells in sheet.rows)
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([[*sheet.header, "protocol"], *rows])
    return text.getvalue()


def write_table(stem: Path, sheet: Sheet) -> None:
    for suffix, render in ((".csv", as_csv), (".md", as_markdown), (".tex", as_latex)):
        write_bytes(stem.with_suffix(suffix), render(sheet).encode(errors="backslashreplace"))
