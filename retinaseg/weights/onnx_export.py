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
from retinaseg.inference.segmenter import fold_norms, probabilities
from retinaseg.networks import CAS
from retinaseg.weights.checkpoint import KEY, Weights


class Probabilities(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.network, self.flips = fold_norms(weights.network), weights.settings.flips

    def forward(self, image: Tensor) -> Tensor:
        return probabilities(self.network, self.flips, image)


def save_onnx(weights: Weights, path: Path) -> None:
    """`image` (1, C, H, W) to `probability` (1, H, W), with the settings as JSON metadata."""
    if isinstance(weights.network, CAS):
        raise UserError(
            "CAS cannot be written as ONNX: it routes patches between several networks and "
            "counts their votes. Export a single network, such as `default` or `dnet-drive`."
        )
    if not find_spec("onnxscript"):
        raise UserError("ONNX export needs two more packages: pip install onnx onnxscript")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    free = torch.export.Dim.DYNAMIC
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            Probabilities(weights).eval(),
            (torch.zeros(1, weights.network.options["channels"], 201, 233),),
            input_names=["image"],
            output_names=["probability"],
            dynamic_shapes=({2: free, 3: free},),
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        # The exporter notes each node's source file, with this machine's paths.
        node.metadata_props.clear()
    program.model.metadata_props[KEY] = json.dumps(asdict(weights.settings))
    write_bytes(path, program.model_proto.SerializeToString())
