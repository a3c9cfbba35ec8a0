"""Scores as tables."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from retinaseg.evaluation.metrics import COUNTS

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
    "named_rightly": "Found pixels named rightly",
    "error_fov_diameters": "Error, FOV diameters",
}
PRINTED = ("f1", "sensitivity", "specificity", "accuracy", "auc_roc")
REGION_TITLES = {"fov": "inside the FOV", "frame": "whole frame"}


@dataclass(frozen=True)
class ScoreTable:
    """Each row starts with a name, which may be a user's; `notes` state the protocol.

    `printed` names the few columns that fit a paper's page, if the table has more.
    """

    header: list[str]
    rows: list[list[str]]
    notes: list[str]
    printed: dict[str, str] | None = None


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
        f"Data: {protocol['dataset']}, split {protocol['split']}, {len(protocol['images'])} "
        f"images against the first observer. FOV: {protocol['fov']}."
    )


def _notes(metrics: dict[str, Any]) -> list[str]:
    protocol, threshold = metrics["protocol"], metrics["threshold"]
    thresholds = threshold if isinstance(threshold, list) else [threshold]
    notes = [
        f"Source: {metrics['source']['name']}",
        data_note(protocol),
        f"Threshold: {', '.join(f'{t:.4g}' for t in thresholds)}, {protocol['threshold_source']}.",
    ]
    if metrics["seconds_per_image"] is not None:
        form = f", {protocol['form']} form" if protocol["form"] else ""
        form += f", style {protocol['style']}" if protocol.get("style") else ""
        notes.append(
            f"Inference: flips {'on' if protocol['flips'] else 'off'}, {protocol['precision']}"
            f"{form}, {metrics['seconds_per_image']:.3f} s an image."
        )
    if protocol.get("cut"):
        notes.append(f"The maps were resized to {protocol['cut']}.")
    if protocol.get("masks_only"):
        notes.append("The maps are masks, so each area is that of a curve with one point.")
    return [*notes, *filter(None, [caveat(protocol)])]


def _by_target(metrics: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The vessels go without a name."""
    return ({"": metrics} if "fov" in metrics else {}) | metrics["targets"]


def _shown(scores: dict[str, Any]) -> list[tuple[str, str]]:
    """Regions and keys, in the order of `TITLES`."""
    return [
        (region, key)
        for region in filter(scores.__contains__, REGION_TITLES)
        for key in dict.fromkeys([*TITLES, *scores[region]])
        if key in scores[region] and key not in COUNTS
    ]


def score_table(metrics: dict[str, Any]) -> ScoreTable:
    targets = _by_target(metrics)
    has_intervals, has_second = (
        any(scores[key] for scores in targets.values()) for key in ("intervals", "second_observer")
    )
    header = ["Pooled over pixels", "Region", "Result"]
    header += ["95% interval"] * has_intervals + ["Second observer"] * has_second
    rows = []
    for name, scores in targets.items():
        for region, key in _shown(scores):
            title = f"{name}: " * bool(name) + TITLES.get(key, key.replace("f1_", "F1, ", 1))
            ends, second = (
                (scores[part] or {}).get(region, {}).get(key)
                for part in ("intervals", "second_observer")
            )
            rows.append([title, REGION_TITLES[region], number(scores[region][key])])
            rows[-1] += [span(ends)] * has_intervals + [number(second)] * has_second
    return ScoreTable(header, rows, _notes(metrics))


def image_table(metrics: dict[str, Any]) -> ScoreTable:
    columns = {
        f"{name}_" * bool(name) + f"{region}_{key}": {
            image: own[region][key] for image, own in scores["per_image"].items()
        }
        for name, scores in _by_target(metrics).items()
        for region, key in _shown(scores)
        if key != "mean_dice"
    }
    protocol = metrics["protocol"]
    rows = [
        [name, *(number(column.get(image)) for column in columns.values())]
        for image, name in zip(protocol["images"], _image_names(protocol), strict=True)
    ]
    printed = {f"fov_{key}": TITLES[key] for key in PRINTED if f"fov_{key}" in columns}
    for name, scores in metrics["targets"].items():
        region = next(filter(scores.__contains__, REGION_TITLES))
        printed[f"{name}_{region}_f1"] = f"F1, {name.replace('_', ' ')}"
    return ScoreTable(["image", *columns], rows, _notes(metrics), {"image": "Image"} | printed)


def _image_names(protocol: dict[str, Any]) -> list[str]:
    """A public dataset's ids; or a user's own file names, with their folders where they repeat."""
    ids, files = protocol["images"], protocol["files"]
    if protocol["dataset"] != "folder" or not all(files):
        return ids
    if len(set(files)) == len(files):
        return files
    return [str(PurePosixPath(id).with_name(file)) for id, file in zip(ids, files, strict=True)]
