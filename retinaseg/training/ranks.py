"""What a rank takes from its Trainer, and gives to the other ranks."""

import torch
from lightning import Trainer

from retinaseg.inference.engine import Engine


def engine_of(
    trainer: Trainer,
    batch_size: int = 1,
    integers: bool = False,
    device: torch.device | None = None,
) -> Engine:
    dtypes = {"bf16": torch.bfloat16, "16": torch.float16}
    dtype = dtypes.get(trainer.precision.partition("-")[0], torch.float32)
    return Engine(device or trainer.strategy.root_device, dtype, batch_size, integers)


def gather[Item](items: list[Item]) -> list[Item]:
    """Every rank's items, on every rank."""
    if not torch.distributed.is_available() or not torch.distributed.is_initialized():
        return items
    shares: list[list[Item]] = [[] for _ in range(torch.distributed.get_world_size())]
    torch.distributed.all_gather_object(shares, items)
    return [item for share in shares for item in share]
