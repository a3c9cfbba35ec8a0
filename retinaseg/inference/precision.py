"""The fastest safe number format for a device."""

from functools import cache

import torch

# Each format, by Lightning's name for training in it.
PRECISIONS = {torch.bfloat16: "bf16-mixed", torch.float16: "16-mixed", torch.float32: "32-true"}
INT8 = "int8"


@cache
def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether bf16 runs in hardware: emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return (
        device.type == "cpu"
        and torch.cpu._is_avx512_bf16_supported()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def fastest_dtype(device: torch.device) -> torch.dtype:
    if has_fast_bfloat16(device):
        return torch.bfloat16
    return torch.float16 if device.type == "cuda" else torch.float32


def default_device() -> torch.device:
    """Never Apple's MPS, where batch norm and threads have known faults."""
    found = torch.accelerator.current_accelerator(check_available=True)
    return found if found and found.type != "mps" else torch.device("cpu")
