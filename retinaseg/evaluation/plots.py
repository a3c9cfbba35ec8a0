"""Curves and error maps, in Okabe and Ito's colours, which colour-blind readers can tell apart."""

import io
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from matplotlib.figure import Figure

from retinaseg.data.samples import Case
from retinaseg.evaluation.metrics import above, areas, rates, ratio
from retinaseg.evaluation.tables import caveat
from retinaseg.evaluation.tally import Place
from retinaseg.imaging.files import encode_image, write_bytes
from retinaseg.imaging.view import View
from retinaseg.targets import VESSELS

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
# Background, missed, false and found.
ERROR_COLOURS = np.array([(0, 0, 0), (86, 180, 233), (230, 159, 0), (255, 255, 255)], np.uint8)


def _save(figure: Figure, path: Path) -> None:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=120)
    write_bytes(path, buffer.getvalue())


def draw_curves(path: Path, results: dict[str, dict[Place, Any]], protocol: dict[str, Any]) -> None:
    """The vessels' ROC and precision-recall curves inside the FOV, and the second observer."""
    figure = Figure((10, 4.6))
    roc, pr = figure.subplots(1, 2, gridspec_kw={"left": 0.07, "right": 0.98, "bottom": 0.12})
    for index, (name, sums) in enumerate(results.items()):
        levels = sums[Place(VESSELS)].histogram
        (false, true), area = above(levels[:, levels.any(0)]), areas(levels)
        style = {"color": COLOURS[index % 6], "linestyle": ("-", "--", ":")[index // 6 % 3]}
        recall = true / true[-1]
        roc.plot(
            [0, *false / false[-1]], [0, *recall], label=_label(name, area["auc_roc"]), **style
        )
        pr.plot(recall, ratio(true, true + false), label=_label(name, area["auc_pr"]), **style)
    if observed := sums.get(Place(VESSELS, "fov", "second")):
        second = rates(observed.counts)
        roc.plot(1 - second["specificity"], second["sensitivity"], "ko", label=" second observer")
        pr.plot(second["sensitivity"], second["precision"], "ko", label=" second observer")
    roc.set(xlabel="1 − specificity", ylabel="Sensitivity", xlim=(0, 0.3), ylim=(0.4, 1))
    pr.set(xlabel="Sensitivity", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.01))
    for axes, corner in ((roc, "lower right"), (pr, "lower left")):
        axes.legend(loc=corner)
        axes.grid(alpha=0.3)
    figure.suptitle(
        f"{protocol['dataset']}, split {protocol['split']}, in the FOV\n{caveat(protocol)}"
    )
    _save(figure, path)


def _label(name: str, area: np.ndarray) -> str:
    """The space keeps a leading underscore from hiding the entry; a dollar would start maths."""
    text = name.replace("$", r"\$").encode(errors="backslashreplace").decode()
    return f" {text}, area {area:.4f}"


def draw_training(path: Path, curves: dict[str, dict[int, float]]) -> None:
    """Each title's values by epoch."""
    series = {title: values for title, values in curves.items() if values}
    if series:
        figure = Figure((4.5 * len(series), 3.6), layout="tight")
        for axes, title in zip(
            figure.subplots(1, len(series), squeeze=False)[0], series, strict=True
        ):
            axes.plot(series[title].keys(), series[title].values(), ".-", color=COLOURS[0])
            axes.set(xlabel="Epoch", title=title)
        _save(figure, path)


def error_picture(case: Case, mask: np.ndarray, seen: bool = False) -> bytes:
    """A PNG of the photograph, the vessels' label, the result and their differences."""
    view, masks = View.within(case.photograph.fov, (512, 1024)), (case.labels[VESSELS], mask)
    label, found = ((view.share(each) > 127).view(np.uint8) for each in masks)
    panels = {
        "NOT A TEST IMAGE" if seen else "Photograph": cv2.copyTo(
            case.photograph.shown(view), view.inside()
        ),
        "Reference": ERROR_COLOURS[3 * label],
        "Result": ERROR_COLOURS[3 * found],
        "Blue missed, orange false": ERROR_COLOURS[label + 2 * found],
    }
    titled = [
        cv2.putText(np.pad(panel, ((36, 4), (4, 4), (0, 0))), title, (8, 24), 0, 0.7, (255,) * 3)
        for title, panel in panels.items()
    ]
    return encode_image(".png", np.hstack(titled))


def write_picture(folder: Path, image: str, picture: bytes) -> None:
    write_bytes(folder / "pictures" / f"{image}.png", picture)
