"""The checkpoint format: tensors, and under `retinaseg` plain values that describe them."""

import hashlib
import io
import os
import warnings
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import torch

from retinaseg.errors import UserError
from retinaseg.imaging.files import replacing
from retinaseg.imaging.photograph import ImageSource
from retinaseg.inference.integers import Ranges, measure_ranges
from retinaseg.inference.result import prepare
from retinaseg.inference.settings import FROM_AN_OPTION, Settings
from retinaseg.networks import REGISTRY, Network
from retinaseg.targets import VESSELS, Target
from retinaseg.upgrade import CHECKPOINT_FORMAT, upgrade
from retinaseg.weights import locate

KEY = "retinaseg"
PREFIX = "network."


@dataclass(frozen=True)
class Weights:
    """A network with its settings, its targets and its past.

    `data` holds the options that name its dataset and split. `seen` maps the SHA-256 of the
    pixels of every image that trained or tuned it to "training" or "validation", and `signatures`
    maps the same to what recognises a lossy copy.
    `unfinished` names the stage in which a run of several stages stands. `sha256` is of the file
    that was opened. With `ranges`, the network can run in int8.
    """

    network: Network
    settings: Settings
    targets: tuple[Target, ...] = (VESSELS,)
    data: dict[str, Any] = field(default_factory=dict)
    seen: dict[str, str] = field(default_factory=dict)
    signatures: dict[str, str] = field(default_factory=dict)
    unfinished: str | None = None
    sha256: str | None = None
    ranges: Ranges | None = None

    def calibrated(self, photographs: Iterable[ImageSource]) -> Weights:
        """With the ranges that the network's layers reach on these photographs."""
        if not self.network.runs_in_integers:
            raise UserError("Only Compact and ResNet networks run in int8. Leave out --calibrate.")
        batches = (torch.from_numpy(prepare(each, self.settings).batch) for each in photographs)
        return replace(self, ranges=measure_ranges(self.network, batches))

    def overridden(self, threshold: float | None = None, flips: bool | None = None) -> Weights:
        """With each explicit option in place of the stored setting."""
        options = {"threshold": threshold, "flips": flips}
        given = {name: value for name, value in options.items() if value is not None}
        return replace(self, settings=self.settings.changed(FROM_AN_OPTION, **given))

    def spec(self) -> dict[str, Any]:
        """All but the tensors, as a checkpoint holds it."""
        names = {architecture: name for name, architecture in REGISTRY.items()}
        if type(self.network) not in names:
            raise UserError(
                f"Give your own network as --network FILE.py:{type(self.network).__name__}, "
                "so that checkpoints can name it."
            )
        return {
            "format_version": CHECKPOINT_FORMAT,
            "architecture": names[type(self.network)],
            "options": self.network.options,
            "targets": [asdict(target) for target in self.targets],
            "settings": asdict(self.settings),
            "data": self.data,
            "seen": self.seen,
            "signatures": self.signatures,
            "unfinished": self.unfinished,
            "ranges": self.ranges,
        }


def read_checkpoint(source: str | os.PathLike[str]) -> dict[str, Any]:
    """Open shipped weights by name, or a local file, without running anything in it."""
    path = locate(source)
    return _unpacked(path.read_bytes(), path)


def _unpacked(content: bytes, path: Path) -> dict[str, Any]:
    try:
        # torch writes a checksum of each tensor, and never checks it.
        if ZipFile(io.BytesIO(content)).testzip():
            raise BadZipFile
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Detected pickle protocol")
            checkpoint = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
        checkpoint[KEY] = upgrade("checkpoint", checkpoint[KEY], path)
    except UserError:
        raise
    except Exception as error:  # Foreign bytes make the unpickler raise almost anything.
        raise UserError(
            f"{path} is damaged, or is not a retinaseg checkpoint. "
            "Give a run's checkpoints/best.ckpt, or the name of shipped weights."
        ) from error
    return checkpoint


def load_weights(source: str | os.PathLike[str]) -> Weights:
    path = locate(source)
    content = path.read_bytes()
    checkpoint = _unpacked(content, path)
    spec = checkpoint[KEY]
    try:
        network = REGISTRY[spec["architecture"]](**spec["options"])
        state = checkpoint["state_dict"]
        network.load_state_dict({name.removeprefix(PREFIX): state[name] for name in state})
        settings = Settings(**spec["settings"])
        targets = tuple(Target(**target) for target in spec["targets"])
        weights = Weights(
            network,
            settings,
            targets,
            spec["data"],
            spec["seen"],
            spec["signatures"],
            ranges=spec.get("ranges"),
        )
    except (KeyError, TypeError, RuntimeError) as error:
        if spec.get("architecture") == "own":
            raise UserError(
                f"{source} does not fit {spec['options'].get('name')} as that class is now. "
                "Give --network the file as it was in training."
            ) from error
        raise UserError(
            f"{source} describes a network that this retinaseg cannot build "
            f"('{spec.get('architecture')}'). Use the version that trained it."
        ) from error
    if not all(tensor.isfinite().all() for tensor in network.state_dict().values()):
        raise UserError(
            f"{source} holds NaN or infinity: its training diverged. Use other weights."
        )
    if spec.get("unfinished"):
        raise UserError(
            f"{source} stopped in the stage '{spec['unfinished']}'. "
            "Finish it: run its `fit` command again with --ckpt_path RUN/checkpoints/last.ckpt."
        )
    return replace(weights, sha256=hashlib.sha256(content).hexdigest())


def save_for_sharing(weights: Weights, path: Path) -> None:
    """Write half-precision weights, without the optimiser and without local paths."""
    state = {
        # Variances can leave half precision's range, and are few.
        PREFIX + name: tensor.half() if tensor.ndim > 1 else tensor
        for name, tensor in weights.network.state_dict().items()
    }
    data = {key: weights.data.get(key) for key in ("dataset", "split")} | {"root": None}
    spec = weights.spec() | {"data": data}
    torch.save({KEY: spec, "state_dict": state}, stored := io.BytesIO())
    # torch reads a compressed archive, but does not write one.
    with replacing(path) as scratch, ZipFile(scratch, "w") as packed, ZipFile(stored) as plain:
        for entry in plain.infolist():
            packed.writestr(ZipInfo(entry.filename), plain.read(entry), ZIP_DEFLATED, 9)
