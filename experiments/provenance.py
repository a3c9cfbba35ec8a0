"""Where a result comes from, and the files that hold results."""

import json
import subprocess
from pathlib import Path
from typing import Any

import torch

from retinaseg.imaging.files import sha256_of_file, write_bytes
from retinaseg.inference.precision import default_device
from retinaseg.team import ANATOMY
from retinaseg.weights import locate

RESULTS = Path("experiments/results")

Result = dict[str, Any]


def git(*arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], text=True).strip()


def hardware() -> str:
    device = default_device()
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    threads = torch.get_num_threads()
    return f"{torch.cpu.get_capabilities()['cpu_name']}, {threads} thread{'s' * (threads > 1)}"


def here_and_now() -> dict[str, Any]:
    changed = git("status", "--porcelain", "retinaseg", "experiments/configs")
    commit = git("rev-parse", "--short=7", "HEAD") + ", with changes" * bool(changed)
    return {"commit": commit, "hardware": hardware(), "torch": str(torch.__version__)}


def read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes())


def write_json(path: Path, content: dict[str, Any]) -> None:
    """A line for each entry: short enough to read, and to compare between commits."""
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
    write_bytes(path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def origin_of_shipped() -> dict[str, Any]:
    """Of a result that comes from all the weights that `predict` uses."""
    hashes = {name: sha256_of_file(locate(name)) for name in ("default", *ANATOMY)}
    return {"scoring": here_and_now(), "weights_sha256": hashes}
