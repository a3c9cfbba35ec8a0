"""Time CAS's published and fast forms in one run, and score its patch classifier, on DRIVE."""

import time
from argparse import ArgumentParser

import numpy as np
import torch

import retinaseg
from retinaseg.cas.patch_classes import class_map
from retinaseg.cas.routing import PATCH
from retinaseg.data.catalogue import open_split
from retinaseg.data.samples import Case, load_case
from retinaseg.inference.result import prepare
from retinaseg.measures.widths import PAPER_THRESHOLDS, vessel_types, vessel_widths
from retinaseg.memory import keep_freed_memory
from retinaseg.targets import VESSELS


def seconds_per_image(weights: str, form: str, cases: list[Case]) -> float:
    predictor = retinaseg.load(weights, form=form)
    retinaseg.load(weights).segment(cases[0].photograph.pixels)
    start = time.perf_counter()
    for case in cases:
        predictor.segment(case.photograph.pixels).mask.sum()
    return (time.perf_counter() - start) / len(cases)


@torch.inference_mode()
def classifier_confusion(weights: str, cases: list[Case]) -> np.ndarray:
    """True class by predicted class, over half-overlapping patches centred in the FOV."""
    predictor, confusion, half = retinaseg.load(weights), np.zeros((3, 3), int), PATCH // 2
    for case in cases:
        prepared = prepare(case.photograph.pixels, predictor.settings)
        widths = vessel_widths(prepared.view.share(case.labels[VESSELS]) > 127)
        centres = (slice(half, 1 - half, half),) * 2
        truth = class_map(vessel_types(widths, PAPER_THRESHOLDS), 3)[centres].ravel()
        inside = prepared.view.inside()[centres].ravel() > 0
        image = torch.from_numpy(prepared.batch[0, 0])
        patches = image.unfold(0, PATCH, half).unfold(1, PATCH, half).reshape(-1, 1, PATCH, PATCH)
        found = predictor.classifier(patches).argmax(1).cpu().numpy()
        np.add.at(confusion, (truth[inside], found[inside]), 1)
    return confusion


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--weights", default="cas-drive")
    parser.add_argument("--timed_images", type=int, default=2)
    options = parser.parse_args()
    keep_freed_memory()
    cases = [load_case(sample) for sample in open_split("drive").test]
    confusion = classifier_confusion(options.weights, cases)
    print(f"classifier: accuracy {confusion.trace() / confusion.sum():.3f}\n{confusion}")
    fast, published = (
        seconds_per_image(options.weights, form, cases[: options.timed_images])
        for form in ("fast", "published")
    )
    print(f"fast {fast:.3f} s, published {published:.2f} s an image: {published / fast:.1f}×")


if __name__ == "__main__":
    main()
