"""Inference on a Lightning Trainer's device, at its precision."""

from typing import TypeVar

import torch
from lightning import Trainer

from retinaseg.inference.segmenter import Segmenter
from retinaseg.inference.settings import Settings
from retinaseg.networks import Network

Item = TypeVar("Item")

MIXED = {torch.bfloat16: "bf16-mixed", torch.float16: "16-mixed", torch.float32: "32-true"}


def segmenter_for(trainer: Trainer, network: Network, settings: Settings) -> Segmenter:
    dtypes = {"bf16": torch.bfloat16, "16": torch.float16}
    dtype = dtypes.get(trainer.precision.partition("-")[0], torch.float32)
    return Segmenter(network, settings, trainer.strategy.root_device, dtype)


def gather(items: list[Item]) -> list[Item]:
    """Every rank's items, on every rank."""
    if not torch.distributed.is_available() or not torch.distributed.is_initialized():
        return items
    shares: list[list[Item]] = [[] for _ in range(torch.distributed.get_world_size())]
    torch.distributed.all_gather_object(shares, items)
    return [item for share in shares for item in share]
