"""Time `test` and `score`, and hold `test`'s AUC against the exact one from every pixel."""

import json
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import RETINASEG, row, start_table, timed

import retinaseg
from retinaseg.data.catalogue import open_split
from retinaseg.data.samples import load_case
from retinaseg.imaging.files import write_image
from retinaseg.imaging.intensity import to_16_bits
from retinaseg.targets import VESSELS


def exact_auc(background: np.ndarray, vessel: np.ndarray) -> float:
    """Mann and Whitney's count of ordered pairs, with a tie as a half."""
    background.sort()
    vessel.sort()
    pairs = sum(int(background.searchsorted(vessel, side).sum()) for side in ("left", "right"))
    return pairs / 2 / len(background) / len(vessel)


def write_maps(weights: str, dataset: str, folder: Path) -> tuple[int, float]:
    """Return the number of pixels, and the frame's exact AUC."""
    predictor, background, vessel = retinaseg.load(weights), [], []
    for case in map(load_case, open_split(dataset).test):
        probability = predictor.segment(case.photograph.pixels).probability
        write_image(folder / f"{case.sample.id}.png", to_16_bits(probability))
        background.append(probability[~case.labels[VESSELS]])
        vessel.append(probability[case.labels[VESSELS]])
    pixels = sum(map(len, background + vessel))
    return pixels, exact_auc(np.concatenate(background), np.concatenate(vessel))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=["drive", "hrf"])
    parser.add_argument("--weights", default="default")
    options = parser.parse_args()
    start_table(
        f"A test split, with `{options.weights}`",
        *("command", "dataset", "megapixels", "seconds", "peak MB", "AUC less the exact one"),
    )
    for dataset in options.datasets:
        with TemporaryDirectory() as scratch:
            maps = Path(scratch, "maps")
            pixels, exact = write_maps(options.weights, dataset, maps)
            test = [f"--ckpt_path={options.weights}", f"--data.dataset={dataset}", "--allow_seen"]
            for name, words in {"test": test, "score": [maps, f"--dataset={dataset}"]}.items():
                seconds, peak = timed(*RETINASEG, name, *words, "--out", Path(scratch, name))
                auc = json.loads(Path(scratch, name, "metrics.json").read_bytes())["frame"][
                    "auc_roc"
                ]
                cost = f"{pixels / 1e6:.0f}", f"{seconds:.1f}", f"{peak:.0f}"
                row(f"`{name}`", dataset, *cost, f"{auc - exact:.7f}")


if __name__ == "__main__":
    main()
