"""Model-labelled arteries and veins of training photographs from two more cameras."""

import shutil
from argparse import ArgumentParser
from pathlib import Path

import cv2
import numpy as np

import retinaseg
from retinaseg.anatomy.naming import NamedVessels, name_vessels
from retinaseg.data.catalogue import open_split
from retinaseg.imaging.files import write_image
from retinaseg.imaging.masks import ARTERY, UNNAMED, VEIN
from retinaseg.targets import ARTERY_VEIN, FOVEA, OVERALL

LEAST_BELIEF = 0.7


def photographs() -> list[Path]:
    good = [s for s in open_split("deepdrid", targets=[OVERALL]).training if s.labels[OVERALL.name]]
    return [s.image for s in open_split("idrid", targets=[FOVEA]).training[::2] + good[::4]]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("teacher", help="a checkpoint of artery_vein.yaml")
    parser.add_argument("--out", type=Path, default=Path("runs/model_labelled"))
    options = parser.parse_args()
    vessels, teacher = retinaseg.load(), retinaseg.load(options.teacher)
    for path in photographs():
        found = teacher.find(path)
        classes, mask = found[ARTERY_VEIN.name], vessels.segment(found.photograph).mask
        codes, (_, artery, vein) = name_vessels(mask, classes).codes, classes.view_probabilities
        # A name stands only where the network itself agrees with the vote along the tree.
        belief = classes.view.restore(cv2.blur(artery / (artery + vein + 1e-9), (3, 3)))
        is_sure = np.select([codes == ARTERY, codes == VEIN], [belief, 1 - belief]) > LEAST_BELIEF
        codes[mask & ~is_sure] = UNNAMED
        write_image(
            options.out / ARTERY_VEIN.name / f"{path.stem}.png", NamedVessels(codes).picture()
        )
        (options.out / "images").mkdir(exist_ok=True)
        shutil.copyfile(path, options.out / "images" / path.name)


if __name__ == "__main__":
    main()
