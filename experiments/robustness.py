"""Score weights on degraded copies of labelled images, and the quality figure against real Dice."""

from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.stats import spearmanr

import retinaseg
from experiments.provenance import RESULTS, here_and_now, write_json
from retinaseg.anatomy.eye import Eye
from retinaseg.data.catalogue import open_split
from retinaseg.data.samples import Case, load_case
from retinaseg.evaluation.metrics import count, rates
from retinaseg.imaging.files import sha256_of_file
from retinaseg.imaging.photograph import Photograph
from retinaseg.measures.quality import QUALITY
from retinaseg.targets import VESSELS
from retinaseg.weights import locate


def degraded(case: Case, rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray]]:
    image, inside = case.photograph.pixels.astype(np.float32), case.region[..., None]
    yield "unchanged", image
    veiled = cv2.GaussianBlur(image, (0, 0), 1.5) / 3 + 2 / 3 * 230
    yield "blur 1.5, a third of the contrast under a veil", np.where(inside, veiled, image)
    for sigma in (1.5, 3, 5):
        yield f"blur {sigma}", cv2.GaussianBlur(image, (0, 0), sigma)
    for light in (0.3, 0.12, 0.05):
        yield f"light {light:.0%}, with noise", image * light + rng.normal(0, 1.5, image.shape)
    rows, columns = np.indices(case.labels[VESSELS].shape) / case.photograph.fov.diameter
    distance = np.hypot(rows - rng.uniform(0.3, 0.7), columns - rng.uniform(0.3, 0.7))[..., None]
    for reach in (0.15, 0.3, 0.45):
        yield f"glare over {reach:.0%}", image + inside * 300 * np.exp(-((distance / reach) ** 2))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--weights", default="default")
    parser.add_argument("--part", choices=("training", "test"), default="test", help="of DRIVE")
    parser.add_argument("--out", type=Path, default=RESULTS / "robustness.json")
    options = parser.parse_args()
    predictor, rng = retinaseg.load(options.weights), np.random.default_rng(0)
    grader = retinaseg.load("quality")
    counts, quality = defaultdict(list), defaultdict(list)
    for case in map(load_case, getattr(open_split("drive"), options.part)):
        for name, image in degraded(case, rng):
            copy = Photograph.of(np.rint(image).clip(0, 255).astype(np.uint8))
            result, graded = predictor.segment(copy), Eye(copy.fov, grader.find(copy).found)
            counts[name].append(count(result.mask[case.region], case.labels[VESSELS][case.region]))
            quality[name].append(QUALITY.compute(graded)["quality_score"])
    dice = rates(np.array(list(counts.values())))["f1"].ravel()
    rank = spearmanr(dice, np.ravel(list(quality.values()))).statistic
    result = {
        "scoring": here_and_now(),
        "weights_sha256": sha256_of_file(locate(options.weights)),
        "part": options.part,
        "f1": {name: float(rates(sum(counts[name]))["f1"]) for name in counts},
        "spearman": float(rank),
    }
    write_json(options.out, result)


if __name__ == "__main__":
    main()
