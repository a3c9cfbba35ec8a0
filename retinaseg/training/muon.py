"""Muon (Jordan et al., 2024) for convolution kernels, with AdamW for the rest."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

from retinaseg.inference.precision import has_fast_bfloat16


def orthogonalise(matrices: Tensor) -> Tensor:
    """Push the singular values of a stack of matrices towards 1, by Newton-Schulz steps."""
    tall = matrices.shape[1] > matrices.shape[2]
    wide = matrices.mT if tall else matrices
    wide = wide / (torch.linalg.matrix_norm(wide, keepdim=True) + 1e-12)
    if has_fast_bfloat16(wide.device):
        wide = wide.bfloat16()
    for _ in range(5):
        gram = wide @ wide.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        wide = torch.baddbmm(wide, polynomial, wide, beta=3.4445)
    return wide.mT if tall else wide


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum on kernels; AdamW on biases, norms and the output layer.

    torch's own Muon takes neither convolution kernels nor a second kind of parameter.

    Args:
        params: A network's parameters.
        lr: Learning rate of the kernels. The other parameters take a tenth of it.
        weight_decay: Decoupled decay of the kernels.
        momentum: Nesterov momentum of the kernels.
    """

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float = 0.03,
        weight_decay: float = 0.01,
        momentum: float = 0.95,
    ) -> None:
        kernels: list[Tensor] = []
        others: list[Tensor] = []
        for parameter in params:
            is_kernel = parameter.ndim == 4 and min(len(parameter), parameter[0].numel()) >= 16
            (kernels if is_kernel else others).append(parameter)
        groups: list[dict[str, Any]] = [
            {"params": kernels, "lr": lr, "weight_decay": weight_decay, "nesterov": momentum},
            {"params": others, "lr": lr / 10, "weight_decay": 0.0},
        ]
        super().__init__(groups, betas=(0.9, 0.99), foreach=True)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        self._step_kernels(self.param_groups[0])
        super().step()
        return loss

    @torch.no_grad()
    def _step_kernels(self, group: dict[str, Any]) -> None:
        by_shape = defaultdict(list)
        for kernel in group["params"]:
            if kernel.grad is not None:
                by_shape[kernel.shape].append(kernel)
        for (rows, *_), kernels in by_shape.items():
            directions = torch.stack([self._direction(k, group["nesterov"]) for k in kernels])
            updates = orthogonalise(directions.flatten(2))
            size = group["lr"] * max(1, rows / updates.shape[2]) ** 0.5
            for kernel, update in zip(kernels, updates.reshape(directions.shape), strict=True):
                kernel.mul_(1 - group["lr"] * group["weight_decay"])
                kernel.add_(update.permute(0, 3, 1, 2), alpha=-size)

    def _direction(self, kernel: Tensor, momentum: float) -> Tensor:
        """Consume the gradient, so that AdamW passes this kernel by. Channels come last."""
        gradient, kernel.grad = kernel.grad, None
        assert gradient is not None
        state = self.state[kernel]
        if not state:
            # AdamW expects a step count in every state that it loads.
            state.update(step=torch.tensor(0.0), velocity=torch.zeros_like(kernel))
        state["velocity"].lerp_(gradient, 1 - momentum)
        return gradient.lerp(state["velocity"], momentum).permute(0, 2, 3, 1)
