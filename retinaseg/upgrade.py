"""Bring what an earlier release stored up to today's format. Nothing else knows an old one."""

import copy
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from retinaseg.errors import UserError

Stored = dict[str, Any]
Kind = Literal["checkpoint", "settings", "config", "manifest", "record", "scores"]

CHECKPOINT_FORMAT = 3
FOLDER_FORMAT = 2
SCORES_FORMAT = 2

# Written by `make signatures`.
PUBLIC_SIGNATURES = Path(__file__).parent / "weights/public_signatures.json"
VESSELS = {"name": "vessels", "kind": "mask", "classes": ()}


def upgrade(kind: Kind, stored: Stored, origin: object = "The file") -> Stored:
    """A copy in today's format. `origin` names the file, should it come from a later release.

    | kind | stored |
    |---|---|
    | checkpoint | its `retinaseg` entry |
    | settings | an ONNX file's `retinaseg` metadata |
    | config | a YAML file |
    | manifest, record | a `predict` folder's retinaseg.json, and one of its .records/ |
    | scores | metrics.json as `metrics`, and the arrays of tallies.npz as `arrays` |
    """
    stored = dict(stored) if kind == "record" else copy.deepcopy(stored)
    step, newest = STEPS[kind]
    if newest is None:
        step(stored)
        return stored
    header = stored["metrics"] if kind == "scores" else stored
    version = int(header["format_version"])
    if version > newest:
        raise UserError(
            f"{origin} has format {version}, from a later retinaseg. Upgrade retinaseg."
        )
    if version < newest:
        step(stored)
        header["format_version"] = newest
    return stored


def _checkpoint(spec: Stored) -> None:
    spec["targets"] = [VESSELS]
    # Only hashes were stored, so copies can be known only of the public datasets' photographs.
    public = json.loads(PUBLIC_SIGNATURES.read_bytes())
    spec["signatures"] = {key: public[key] for key in spec["seen"] if key in public}
    spec["options"] |= {"in_channels": spec["options"].pop("channels"), "out_channels": 1}
    if spec["architecture"] == "compact":
        spec["options"] |= {"block": 1, "styles": []}
    spec["settings"]["fine_edges"] = spec["architecture"] != "cas"
    _settings(spec["settings"])


def _settings(settings: Stored) -> None:
    _drop_corrections(settings)
    if "threshold_source" in settings:
        settings.pop("form", None)
        settings["sources"] = {"threshold": settings.pop("threshold_source")}


def _drop_corrections(options: Stored) -> None:
    for name in ("odds_by_diameter", "shrink_above", "enlarge_below", "red_in_grey"):
        options.pop(name, None)


def _config(config: Stored) -> None:
    _model_options(config.get("model"))


def _model_options(options: Any) -> None:
    if not isinstance(options, dict):
        return
    path = str(options.get("class_path", ""))
    if "." in path and not path.startswith("retinaseg."):
        return
    if path == "retinaseg.training.staged.StagedCAS":
        options["class_path"] = "StagedCAS"
    _drop_corrections(options)
    if "channels" in options:
        options["in_channels"] = options.pop("channels")
    for inner in options.values():
        _model_options(inner)


def _manifest(manifest: Stored) -> None:
    if manifest.get("form") == "fast":
        del manifest["form"]
    manifest["targets"] = [VESSELS]


def _record(record: Stored) -> None:
    # Files had no checksum, and are known by their size alone.
    record["files"] = {kind: [*entry, None][:3] for kind, entry in record["files"].items()}
    if "measured" not in record:
        # The size that was used, which is the option or else the photograph's own.
        size = record["measures"].get("pixel_size_um")
        record["measured"] = {"quality": [1], "shape": [1, size]} if record["measures"] else {}


def _scores(scores: Stored) -> None:
    scores["metrics"]["targets"] = {}
    scores["metrics"]["protocol"]["files"] = [None] * len(scores["arrays"]["images"])
    arrays = {"images": scores["arrays"].pop("images"), "targets": [VESSELS]}
    for name, values in scores["arrays"].items():
        index, _, words = name.partition("/")
        *place, field = words.split()
        region = "frame" if "frame" in place else "fov"
        observer = "second" if "second" in place else "result"
        arrays[f"{index}/vessels/{region}/{observer}/{field}"] = values
    scores["arrays"] = arrays


# What changes each kind, and today's format where it bears a number.
STEPS: dict[Kind, tuple[Callable[[Stored], None], int | None]] = {
    "checkpoint": (_checkpoint, CHECKPOINT_FORMAT),
    "settings": (_settings, None),
    "config": (_config, None),
    "manifest": (_manifest, FOLDER_FORMAT),
    "record": (_record, None),
    "scores": (_scores, SCORES_FORMAT),
}
