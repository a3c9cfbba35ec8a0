import contextlib
import csv
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import drawing
import pytest
import skimage.data
import torch

from retinaseg.cli.main import main

# Many tests compare runs to the last bit, which a GPU does not repeat. See `make gpu-check`.
os.environ["CUDA_VISIBLE_DEVICES"] = ""
REAL_DATA = Path(os.environ.get("RETINASEG_DATA") or Path(__file__).parents[2] / "shared/data")
needs_real_data = pytest.mark.skipif(
    not all(
        (REAL_DATA / name).is_dir()
        for name in ("DRIVE", "STARE", "CHASE_DB1", "HRF", "IDRiD", "FIVES")
    ),
    reason="set RETINASEG_DATA to a folder of the public datasets",
)
TINY = """
model:
  class_path: SingleNetwork
  init_args:
    network: {class_path: Compact, init_args: {widths: [16, 16]}}
data: {dataset: drive, patches_per_image: 8, batch_size: 8}
trainer: {max_epochs: 3, accelerator: cpu}
"""


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def refused(self, *words):
        """A user's mistake: status 2, and one message that holds these words."""
        assert self.status == 2, self.out + self.err
        assert self.err.count("Error:") == 1
        assert "Traceback" not in self.err
        for word in words:
            assert str(word) in self.err


def call(*arguments):
    """The command line's entry point, in this process."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit:  # As after --print_config.
            status = exit.code
    return Outcome(status, out.getvalue(), err.getvalue())


def succeed(*arguments):
    outcome = call(*arguments)
    assert outcome.status == 0, outcome.out + outcome.err
    return outcome


def command(*arguments):
    return [sys.executable, "-m", "retinaseg", *map(str, arguments)]


def spawn(*arguments, **options):
    """The command line in a process of its own."""
    done = subprocess.run(
        command(*arguments), capture_output=True, text=True, timeout=600, **options
    )
    return Outcome(done.returncode, done.stdout, done.stderr)


def rows_of(folder):
    with (Path(folder) / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["image"]: row for row in csv.DictReader(file)}


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def metrics_of(folder):
    return json.loads(Path(folder, "metrics.json").read_text())


def state(path):
    return torch.load(path, weights_only=True)["state_dict"]


def same_state(one, other):
    one, other = state(one), state(other)
    return all(torch.equal(one[name], other[name]) for name in one)


def logged(run, column):
    files = sorted(Path(run).glob("logs/*/metrics.csv"))
    rows = (row for path in files for row in csv.DictReader(path.read_text().splitlines()))
    return [float(row[column]) for row in rows if row.get(column)]


@pytest.fixture(scope="session")
def datasets(tmp_path_factory):
    root = tmp_path_factory.mktemp("datasets")
    drawing.write_drive(root / "DRIVE")
    drawing.write_stare(root / "STARE")
    drawing.write_chase(root / "CHASE_DB1")
    drawing.write_hrf(root / "HRF")
    (root / "tiny.yaml").write_text(TINY)
    return root


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch, datasets):
    """Each test starts in an empty folder, with generated datasets in place."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RETINASEG_DATA", str(datasets))
    monkeypatch.delenv("PL_GLOBAL_SEED", raising=False)


@pytest.fixture(scope="session")
def tiny(datasets):
    return datasets / "tiny.yaml"


@pytest.fixture(scope="session")
def trained(tmp_path_factory, datasets, tiny):
    """A small network that has learnt the generated eyes."""
    root = tmp_path_factory.mktemp("trained")
    succeed(
        *("fit", "--config", tiny, "--data.root", datasets / "DRIVE"),
        *("--data.patches_per_image", 16, "--trainer.default_root_dir", root),
    )
    return root / "tiny/version_0/checkpoints/best.ckpt"


@pytest.fixture(scope="session")
def retina():
    """scikit-image's CC0 photograph, at half size."""
    import cv2

    return cv2.resize(skimage.data.retina(), (706, 706), interpolation=cv2.INTER_AREA)
