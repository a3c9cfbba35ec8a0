"""Weights as ONNX."""

import json
import logging
import warnings
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import torch
from torch import Tensor, nn

from retinaseg.errors import UserError
from retinaseg.imaging.files import write_bytes
from retinaseg.inference.engine import fold_norms
from retinaseg.inference.predictor import probabilities
from retinaseg.targets import VESSELS, channel_slices
from retinaseg.weights.checkpoint import KEY, Weights


class Probabilities(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.network = fold_norms(weights.network)
        self.targets, self.flips = weights.targets, weights.settings.flips

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        [planes] = probabilities(self.network, self.targets, self.flips, image)
        return tuple(planes[channels] for channels in channel_slices(self.targets).values())


def save_onnx(weights: Weights, path: Path) -> None:
    """`image` (1, C, H, W) to each target's probabilities (its channels, H, W).

    The settings and the targets are JSON metadata.
    """
    if not weights.network.is_single:
        raise UserError(
            f"{type(weights.network).__name__} cannot be written as ONNX: it is several networks. "
            "Export a single network, such as `default` or `dnet-drive`."
        )
    if not find_spec("onnxscript"):
        raise UserError("ONNX export needs two more packages: pip install onnx onnxscript")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    free = torch.export.Dim.DYNAMIC
    names = ["probability" if t == VESSELS else f"{t.name}_probability" for t in weights.targets]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*LeafSpec", FutureWarning)
        program = torch.onnx.export(
            Probabilities(weights).eval(),
            (torch.zeros(1, weights.network.in_channels, 201, 233),),
            input_names=["image"],
            output_names=names,
            dynamic_shapes=({2: free, 3: free},),
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        # The exporter notes each node's source file, with this machine's paths.
        node.metadata_props.clear()
    program.model.metadata_props[KEY] = json.dumps(asdict(weights.settings))
    program.model.metadata_props[f"{KEY}_targets"] = json.dumps(weights.spec()["targets"])
    write_bytes(path, program.model_proto.SerializeToString())
