"""The checkpoint format: tensors, and under `retinaseg` plain values that describe them."""

import os
import warnings
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import torch

from retinaseg.errors import UserError
from retinaseg.imaging.files import replacing
from retinaseg.inference.settings import Form, Settings
from retinaseg.networks import CAS, REGISTRY, Network
from retinaseg.weights import locate

FORMAT_VERSION = 2
KEY = "retinaseg"
PREFIX = "network."


@dataclass(frozen=True)
class Weights:
    """A network with its settings and its past.

    `data` holds the options that name its dataset and split. `seen` maps the SHA-256 of the
    pixels of every image that trained or tuned it to "training" or "validation".
    `unfinished` names the stage in which a run of several stages stands.
    """

    network: Network
    settings: Settings
    data: dict[str, Any] = field(default_factory=dict)
    seen: dict[str, str] = field(default_factory=dict)
    unfinished: str | None = None

    def overridden(
        self, threshold: float | None = None, flips: bool | None = None, form: Form | None = None
    ) -> "Weights":
        """With each explicit option in place of the stored setting."""
        if form not in (None, "fast") and not isinstance(self.network, CAS):
            raise UserError(f"Only CAS weights have the form '{form}'. Leave it out.")
        changes: dict[str, Any] = {"threshold": threshold, "flips": flips, "form": form}
        changes = {name: value for name, value in changes.items() if value is not None}
        if "threshold" in changes:
            changes["threshold_source"] = "given as an option"
        return replace(self, settings=replace(self.settings, **changes))

    def description(self) -> dict[str, Any]:
        names = {architecture: name for name, architecture in REGISTRY.items()}
        if type(self.network) not in names:
            raise UserError(
                f"Add {type(self.network).__name__} to retinaseg.networks.REGISTRY, "
                "so that checkpoints can name it."
            )
        return {
            "format_version": FORMAT_VERSION,
            "architecture": names[type(self.network)],
            "options": self.network.options,
            "settings": asdict(self.settings),
            "data": self.data,
            "seen": self.seen,
            "unfinished": self.unfinished,
        }


def read_checkpoint(source: str | os.PathLike[str]) -> dict[str, Any]:
    """Open shipped weights by name, or a local file, without running anything in it."""
    path = locate(source)
    try:
        with warnings.catch_warnings(action="ignore"):
            checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        version = int(checkpoint[KEY]["format_version"])
    except Exception as error:  # Foreign bytes make the unpickler raise almost anything.
        raise UserError(
            f"{path} is damaged, or is not a retinaseg checkpoint. "
            "Give a run's checkpoints/best.ckpt, or the name of shipped weights."
        ) from error
    if version > FORMAT_VERSION:
        raise UserError(f"{path} has format {version}, from a later retinaseg. Upgrade retinaseg.")
    return checkpoint


def load_weights(source: str | os.PathLike[str]) -> Weights:
    checkpoint = read_checkpoint(source)
    about = checkpoint[KEY]
    try:
        network = REGISTRY[about["architecture"]](**about["options"])
        state = checkpoint["state_dict"]
        network.load_state_dict({name.removeprefix(PREFIX): state[name] for name in state})
        weights = Weights(network, Settings(**about["settings"]), about["data"], about["seen"])
    except (KeyError, TypeError, RuntimeError) as error:
        raise UserError(
            f"{source} describes a network that this retinaseg cannot build "
            f"('{about.get('architecture')}'). Use the version that trained it."
        ) from error
    if about.get("unfinished"):
        raise UserError(
            f"{source} stopped in the stage '{about['unfinished']}'. "
            "Finish it: run its `fit` command again with --ckpt_path RUN/checkpoints/last.ckpt."
        )
    return weights


def save_for_sharing(weights: Weights, path: Path) -> None:
    """Write half-precision weights, without the optimiser and without local paths."""
    state = {
        # Variances can leave half precision's range, and are few.
        PREFIX + name: tensor.half() if tensor.ndim > 1 else tensor
        for name, tensor in weights.network.state_dict().items()
    }
    about = weights.description() | {"data": weights.data | {"root": None}}
    with replacing(path) as scratch, scratch.open("wb") as file:
        torch.save({KEY: about, "state_dict": state}, file)
