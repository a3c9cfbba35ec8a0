"""Run folders: ROOT/NAME/version_N, with config.yaml, checkpoints/ and logs/."""

import csv
from itertools import count
from pathlib import Path

from retinaseg.errors import UserError

CONFIG = "config.yaml"
BEST = "checkpoints/best.ckpt"
LAST = "checkpoints/last.ckpt"


def claim_run(root: Path, name: str) -> Path:
    """A new folder. Making it is the claim, so runs that start together never share one."""
    (root / name).mkdir(parents=True, exist_ok=True)
    for version in count():
        folder = root / name / f"version_{version}"
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        return folder
    raise AssertionError("unreachable")


def latest_checkpoint(root: Path, name: str | None) -> Path:
    """The best checkpoint of the run last started under that name, or under any."""
    configs = [
        path for path in root.glob(f"*/version_*/{CONFIG}") if name in (None, path.parts[-3])
    ]
    if not configs:
        raise UserError(
            f"There is no run{f' of {name}' if name else ''} in {root.absolute()}. "
            "Run `retinaseg fit` first, or give --ckpt_path."
        )
    run = max(configs, key=lambda path: path.stat().st_mtime_ns).parent
    if not (run / BEST).exists():
        raise UserError(
            f"The latest run, {run}, has no best checkpoint yet. Finish it with `retinaseg fit "
            f"--config {run / CONFIG} --ckpt_path {run / LAST}`, or give --ckpt_path."
        )
    return run / BEST


def logged_by_epoch(run: Path, key: str) -> dict[int, float]:
    """From a run's CSV logs, with epochs counted from 1."""
    logs = sorted(run.glob("logs/*/metrics.csv"), key=lambda path: path.stat().st_mtime_ns)
    rows = (row for path in logs for row in csv.DictReader(path.read_text().splitlines()))
    return {int(row["epoch"]) + 1: float(row[key]) for row in rows if row.get(key)}
