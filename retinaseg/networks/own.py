"""A user's own nn.Module. A checkpoint holds its class's name, and never imports it."""

import importlib
import importlib.util
import json
import sys
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from retinaseg.errors import UserError
from retinaseg.networks.base import Network, pad_to_multiple

ENTRY_POINTS = "retinaseg.networks"
# Enough for six halvings.
MULTIPLE = 64
_named: dict[str, type[nn.Module]] = {}


def name_network(source: str | type[nn.Module]) -> str:
    """Let checkpoints use a class: itself, FILE.py:CLASS, MODULE.CLASS or an entry point."""
    found = _imported(source) if isinstance(source, str) else source
    if not (isinstance(found, type) and issubclass(found, nn.Module)):
        raise UserError(f"{source} is no nn.Module class. Give it as FILE.py:CLASS.")
    _named[found.__name__] = found
    return found.__name__


def _imported(source: str) -> Any:
    place, _, name = source.rpartition(":" if ":" in source else ".")
    try:
        if not place:
            return entry_points(group=ENTRY_POINTS)[name].load()
        if not place.endswith(".py"):
            return getattr(importlib.import_module(place), name)
        path = Path(place).expanduser().resolve(strict=True)
        # It may import the files beside it.
        sys.path.append(str(path.parent))
        spec: Any = importlib.util.spec_from_file_location(f"own_network_{path.stem}", path)
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return getattr(module, name)
    except (KeyError, ImportError, AttributeError, FileNotFoundError) as error:
        raise UserError(
            f"The network '{source}' cannot be imported: {error}. "
            "Give it as FILE.py:CLASS or MODULE.CLASS."
        ) from error


class OwnNetwork(Network):
    """Wraps the class that --network names.

    Args:
        name: The class's name.
        arguments: Plain values for its constructor.
        in_channels: Those of the preprocessing; found from the data.
        out_channels: Those of the targets; likewise.
    """

    def __init__(
        self,
        name: str,
        arguments: dict[str, Any] | None = None,
        in_channels: int = 0,
        out_channels: int = 0,
    ) -> None:
        # Through JSON, so that a checkpoint can hold them.
        plain = json.loads(json.dumps(arguments or {}))
        super().__init__(in_channels, out_channels, name=name, arguments=plain)
        for each in entry_points(group=ENTRY_POINTS) if name not in _named else ():
            if each.attr == name:
                name_network(each.load())
        if name not in _named:
            raise UserError(
                f"These weights belong to your own network {name}. Name its class: "
                f"--network FILE.py:{name}, or `network=` in Python."
            )
        try:
            self.module = _named[name](**plain)
        except TypeError as error:
            raise UserError(f"{name} cannot be built: {error}. Check --network_args.") from error

    def fit_to(self, in_channels: int) -> None:
        was_training = self.training
        try:
            with torch.no_grad():
                logits = self.module.eval()(torch.zeros(2, in_channels, 2 * MULTIPLE, 3 * MULTIPLE))
        except RuntimeError as error:
            raise UserError(
                f"{self.options['name']} cannot take images of {in_channels} channels, which the "
                f"preprocessing gives: {error}. Change --network_args, or --data.preprocessing."
            ) from error
        if not isinstance(logits, Tensor) or logits.shape[2:] != (2 * MULTIPLE, 3 * MULTIPLE):
            raise UserError(
                f"{self.options['name']} must return one tensor of logits, (N, channels, H, W), "
                "of its input's height and width."
            )
        self.train(was_training)
        self.in_channels, self.out_channels = in_channels, logits.shape[1]
        self.options |= {"in_channels": self.in_channels, "out_channels": self.out_channels}

    def forward(self, images: Tensor) -> Tensor:
        logits = self.module(pad_to_multiple(images, MULTIPLE))
        return logits[..., : images.shape[2], : images.shape[3]]
