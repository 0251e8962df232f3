"""What the tagger's network and the linker's have in common."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from extractors.training.encoders import Encoder
from extractors.training.layers import Convolution, Dropout, Recurrent
from extractors.training.settings import Architecture
from graph.errors import KgError


class Body(nn.Module):
    """An encoder, residual convolutions, a recurrent layer beside a CNN, and self-attention."""

    def __init__(self, settings: Architecture, encoder: Encoder) -> None:
        super().__init__()
        self.encoder, self.dropout = encoder, Dropout(settings.dropout)
        width, both = encoder.width, (1 + settings.bidirectional) * settings.hidden
        self.convolutions = nn.ModuleList(Convolution(width, width, dilation) for dilation in settings.dilations)
        self.lstms = nn.ModuleList(Recurrent(both if n else width, settings) for n in range(settings.lstm_layers))
        self.cnn = Convolution(width, both) if settings.parallel_cnn else None
        self.width = width = (both if self.lstms else width) + (both if self.cnn else 0)
        heads = settings.attention_heads
        if heads and width % heads:
            raise KgError(f"--attention {heads} does not divide the head's width, {width}. Change it or --hidden.")
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True) if heads else None

    def refine(self, states: Tensor, lengths: Tensor) -> Tensor:
        """The encoder's states, through the layers above it."""
        real = real_steps(states, lengths)
        states = self.dropout(states)
        mask = real[:, :, None].to(states.dtype)
        for convolution in self.convolutions:
            states = states + self.dropout(convolution(states, mask))
        local = [self.cnn(states, mask)] if self.cnn else []
        for lstm in self.lstms:
            states = self.dropout(lstm(states, lengths))
        if local:
            states = torch.cat([states, *local], dim=-1)
        if self.attention:
            states = states + self.attention(states, states, states, key_padding_mask=~real, need_weights=False)[0]
        return states

    def parameter_groups(self, rates: dict[str, float], otherwise: float) -> list[dict[str, Any]]:
        """Optimiser groups, with learning rates chosen by the start of each parameter's name."""
        by_rate = defaultdict(list)
        for name, parameter in self.named_parameters():
            if parameter.requires_grad:
                rate = next((rate for start, rate in rates.items() if name.startswith(start)), otherwise)
                by_rate[rate].append(parameter)
        return [{"params": parameters, "lr": rate} for rate, parameters in by_rate.items()]


def real_steps(states: Tensor, lengths: Tensor) -> Tensor:
    return torch.arange(states.shape[1], device=states.device) < lengths[:, None]
