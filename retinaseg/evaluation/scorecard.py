"""The scores that `test`, `score` or `crossval` give, and their folder."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from retinaseg import __version__
from retinaseg.data.catalogue import Split
from retinaseg.errors import UserError
from retinaseg.evaluation.bootstrap import interval, resampled
from retinaseg.evaluation.metrics import COUNTS
from retinaseg.evaluation.plots import draw_curves
from retinaseg.evaluation.sums import MaskSums, Sums
from retinaseg.evaluation.table_files import table_names, write_formats
from retinaseg.evaluation.tables import image_table, score_table
from retinaseg.evaluation.tally import Observer, Place, Tally, pooled
from retinaseg.evaluation.tally_file import read_arrays, tallies_of, write_tallies
from retinaseg.imaging.files import write_bytes
from retinaseg.targets import VESSELS, Target
from retinaseg.upgrade import SCORES_FORMAT, upgrade

METRICS = "metrics.json"
TALLIES = "tallies.npz"
SCORECARD_FILES = (METRICS, TALLIES, "curves.png", *table_names("scores", "per_image"))


def data_protocol(split: Split) -> dict[str, Any]:
    masks = sum(sample.fov is not None for sample in split.test)
    origin = {0: "estimated", len(split.test): "the dataset's masks"}
    fov = origin.get(masks, f"{masks} given masks, the others estimated")
    return {"dataset": split.dataset, "split": split.name, "fov": fov}


def _by_region(sums: Mapping[Place, Sums], target: Target, observer: Observer) -> dict[str, Any]:
    regions: dict[str, Any] = {}
    for place, own in sums.items():
        if (place.target, place.observer) == (target, observer):
            scores = own.scores(target).items()
            regions[place.region] = {k: None if np.isnan(v) else float(v) for k, v in scores}
            if isinstance(own, MaskSums):
                regions[place.region] |= zip(COUNTS, own.counts.tolist(), strict=True)
    return regions


def _target_scores(tallies: list[Tally], sums: dict[Place, Sums], target: Target) -> dict[str, Any]:
    places = [place for place in sums if place == Place(target, place.region)]
    tallies = [tally for tally in tallies if places[0] in tally.sums]
    intervals = {
        place.region: {name: interval(draws) for name, draws in resampled(tallies, place).items()}
        for place in places
    }
    return _by_region(sums, target, "result") | {
        "intervals": intervals if len({tally.subject for tally in tallies}) > 1 else None,
        "second_observer": _by_region(sums, target, "second") or None,
        "per_image": {tally.id: _by_region(tally.sums, target, "result") for tally in tallies},
    }


@dataclass(frozen=True)
class Scorecard:
    """`metrics` is metrics.json: the vessels' scores at the top, and the others' in `targets`."""

    metrics: dict[str, Any]
    tallies: list[Tally]

    @classmethod
    def of(
        cls, tallies: list[Tally], threshold: Any, protocol: dict[str, Any], source: dict[str, Any]
    ) -> Scorecard:
        tallies = sorted(tallies, key=lambda tally: tally.id)
        sums = pooled([tally.sums for tally in tallies])
        targets = dict.fromkeys(place.target for place in sums)
        scores = {target.name: _target_scores(tallies, sums, target) for target in targets}
        seconds = [tally.seconds for tally in tallies if tally.seconds is not None]
        metrics = {
            "format_version": SCORES_FORMAT,
            "version": __version__,
            "source": source,
            "protocol": protocol
            | {
                "images": [tally.id for tally in tallies],
                "files": [tally.file for tally in tallies],
            },
            "threshold": threshold,
            "seconds_per_image": float(np.median(seconds)) if seconds else None,
            **scores.pop(VESSELS.name, {}),
            "targets": scores,
        }
        return cls(metrics, tallies)

    @classmethod
    def load(cls, path: Path) -> Scorecard:
        folder = path.parent if path.name == METRICS else path
        try:
            metrics = json.loads((folder / METRICS).read_bytes())
            stored = {"metrics": metrics, "arrays": read_arrays(folder / TALLIES)}
            stored = upgrade("scores", stored, folder)
            return cls(stored["metrics"], tallies_of(stored["arrays"]))
        except OSError, ValueError, KeyError, BadZipFile:
            raise UserError(
                f"{folder} holds no whole {METRICS} and {TALLIES}. "
                "Give a folder that `test`, `score` or `crossval` wrote."
            ) from None

    def sums(self) -> dict[Place, Any]:
        return pooled([tally.sums for tally in self.tallies])

    def save(self, folder: Path) -> None:
        # metrics.json goes first and comes back last: it vouches for the other files.
        (folder / METRICS).unlink(missing_ok=True)
        write_tallies(folder / TALLIES, self.tallies)
        write_formats(folder / "scores", score_table(self.metrics))
        write_formats(folder / "per_image", image_table(self.metrics))
        if Place(VESSELS) in (sums := self.sums()):
            draw_curves(folder / "curves.png", {"result": sums}, self.metrics["protocol"])
        write_bytes(folder / METRICS, json.dumps(self.metrics, indent=2).encode() + b"\n")
