"""How far int8 moves the shipped weights' masks and measures from fp32, on each camera."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.stats import sem

from experiments.provenance import RESULTS, origin_of_shipped, write_json
from experiments.steadiness import COLUMNS, values
from retinaseg.analysis import Analyser
from retinaseg.cohort.job import Job
from retinaseg.data.catalogue import open_split
from retinaseg.evaluation.metrics import count, rates
from retinaseg.inference.engine import Engine
from retinaseg.team import Finder, Team

CAMERAS = ("drive", "stare", "chase", "hrf", "fives", "idrid", "drishti", "deepdrid")
EACH = 100


def changes(pairs: np.ndarray) -> dict[str, dict[str, float]]:
    """Of each mean, over the eyes that have it both ways. `pairs` is (eyes, 2, COLUMNS)."""
    found: dict[str, dict[str, float]] = {"changes": {}, "standard_errors": {}}
    for name, both in zip(COLUMNS, pairs.T, strict=True):
        exact, fast = both[:, ~np.isnan(both).any(0)]
        if len(exact) > 1 and exact.any():
            shifts = (fast - exact) / exact.mean()
            found["changes"][name] = round(shifts.mean(), 5)
            found["standard_errors"][name] = round(sem(shifts), 5)
    return found


def compare() -> dict[str, Any]:
    team = Team.open("default")
    job = Job.asked(Path(), team.targets, "measures", accept_all=True)
    engines = [Engine(torch.device("cpu"), torch.float32, integers=each) for each in (False, True)]
    analysers = [Analyser(job, Finder(team, engine)) for engine in engines]
    results, everything = {}, []
    for camera in CAMERAS:
        split, dices, pairs = open_split(camera), [], []
        samples = split.training or split.test
        for sample in samples[:: max(1, len(samples) // EACH)][:EACH]:
            eyes = [analyser.one(sample.image) for analyser in analysers]
            dices.append(float(rates(count(*(eye.mask for eye in eyes)))["f1"]))
            pairs.append(values(eyes))
        results[camera] = {"dices": np.round(dices, 4).tolist()} | changes(np.array(pairs))
        everything += pairs
    return {"cameras": results} | changes(np.array(everything))


if __name__ == "__main__":
    write_json(RESULTS / "integers.json", origin_of_shipped() | compare())
