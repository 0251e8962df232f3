"""A trained encoder's matrix products in 8-bit integers, for labelling text at speed."""

import torch
from torch import Tensor, nn

from extractors.training.device import DEVICE

HAS_INTEGER_KERNELS = DEVICE == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_vnni"))


class IntegerLinear(nn.Module):
    """Each token has a scale of its own. Under one for the whole batch, BERT's few huge values flatten the rest."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        rounded, scales = _rounded(linear.weight.detach())
        self.rounded, self.scales, self.bias = rounded.T, scales.T, linear.bias

    def forward(self, states: Tensor) -> Tensor:
        rounded, scales = _rounded(states.flatten(0, -2).float())
        products: Tensor = torch._int_mm(rounded, self.rounded).float().mul_(scales).mul_(self.scales)
        return (products if self.bias is None else products.add_(self.bias)).view(*states.shape[:-1], -1)


def use_integers(encoder: nn.Module) -> None:
    """Where the processor has the kernels."""
    for path, module in list(encoder.named_modules()) if HAS_INTEGER_KERNELS else ():
        if isinstance(module, nn.Linear):
            encoder.set_submodule(path, IntegerLinear(module))


def _rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    scales = rows.abs().amax(dim=1, keepdim=True).clamp_(min=1e-12) / 127
    return (rows / scales).round_().to(torch.int8), scales
