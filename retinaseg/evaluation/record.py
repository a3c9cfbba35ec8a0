"""The result of `test`, `score` or `crossval`, and its folder."""

import json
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
from retinaseg.evaluation.tables import image_table, score_table, write_table
from retinaseg.evaluation.tally import (
    REGIONS,
    SECOND,
    Sums,
    Tally,
    load_tallies,
    pooled,
    save_tallies,
    scores_of,
)
from retinaseg.imaging.files import write_bytes

FORMAT_VERSION = 1
METRICS = "metrics.json"
TALLIES = "tallies.npz"


def data_protocol(split: Split) -> dict[str, Any]:
    masks = sum(sample.fov is not None for sample in split.test)
    origin = {0: "estimated", len(split.test): "the dataset's masks"}
    fov = origin.get(masks, f"{masks} given masks, the others estimated")
    return {"dataset": split.dataset, "split": split.name, "fov": fov}


def _plain(sums: Sums, observer: str = "") -> dict[str, dict[str, float]]:
    return {
        region: {name: float(value) for name, value in scores.items()}
        | dict(zip(COUNTS, sums[f"{observer}{region} counts"].tolist(), strict=True))
        for region, scores in scores_of(sums, observer).items()
    }


@dataclass(frozen=True)
class Result:
    """`record` is what metrics.json holds."""

    record: dict[str, Any]
    tallies: list[Tally]

    @classmethod
    def of(
        cls, tallies: list[Tally], threshold: Any, protocol: dict[str, Any], source: dict[str, Any]
    ) -> "Result":
        tallies = sorted(tallies, key=lambda tally: tally.id)
        sums, draws = pooled(tallies), resampled(tallies)
        seconds = [tally.seconds for tally in tallies if tally.seconds is not None]
        intervals = {r: {name: interval(draws[r][name]) for name in draws[r]} for r in REGIONS}
        record = {
            "format_version": FORMAT_VERSION,
            "version": __version__,
            "source": source,
            "protocol": protocol | {"images": [tally.id for tally in tallies]},
            "threshold": threshold,
            **_plain(sums),
            "intervals": intervals if len({tally.subject for tally in tallies}) > 1 else None,
            "second_observer": _plain(sums, SECOND) if f"{SECOND}structure" in sums else None,
            "seconds_per_image": float(np.median(seconds)) if seconds else None,
            "per_image": {tally.id: _plain(tally.sums) for tally in tallies},
        }
        return cls(record, tallies)

    @classmethod
    def load(cls, path: Path) -> "Result":
        folder = path.parent if path.name == METRICS else path
        try:
            record = json.loads((folder / METRICS).read_bytes())
            if record["format_version"] > FORMAT_VERSION:
                raise UserError(f"{folder} comes from a later retinaseg. Upgrade retinaseg.")
            return cls(record, load_tallies(folder / TALLIES))
        except (OSError, ValueError, KeyError, BadZipFile):
            raise UserError(
                f"{folder} holds no whole {METRICS} and {TALLIES}. "
                "Give a folder that `test`, `score` or `crossval` wrote."
            ) from None

    def save(self, folder: Path) -> None:
        # metrics.json goes first and comes back last: it vouches for the other files.
        (folder / METRICS).unlink(missing_ok=True)
        save_tallies(folder / TALLIES, self.tallies)
        write_table(folder / "scores", score_table(self.record))
        write_table(folder / "per_image", image_table(self.record))
        draw_curves(
            folder / "curves.png", {"result": pooled(self.tallies)}, self.record["protocol"]
        )
        write_bytes(folder / METRICS, json.dumps(self.record, indent=2).encode() + b"\n")
