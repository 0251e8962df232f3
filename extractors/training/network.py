"""The one tagging network. The teacher and the compact model are settings of it."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn
from torchcrf import CRF

from extractors.decoding import Transitions
from extractors.tags import TagScheme
from extractors.training.encoders import CharacterEncoder, PretrainedEncoder
from extractors.training.settings import Architecture

# pytorch-crf allows every transition. Starting the illegal ones this low lets training match decoding.
ILLEGAL_SCORE = -20.0


class BiLSTM(nn.Module):
    """Blind to right padding without packing, which would leave torch's fast kernel (three times slower)."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(width, hidden)
        self.behind = nn.LSTM(width, hidden)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        batch, steps = states.shape[0], states.shape[1]
        step = torch.arange(steps, device=states.device)[:, None]
        mirror = torch.where(step < lengths, lengths - 1 - step, step) * batch + torch.arange(batch, device=step.device)

        def reverse(values: Tensor) -> Tensor:
            return nn.functional.embedding(mirror, values.flatten(0, 1))

        states = states.transpose(0, 1)
        return torch.cat([self.ahead(states)[0], reverse(self.behind(reverse(states))[0])], dim=-1).transpose(0, 1)


class Convolution(nn.Module):
    """Width 3, written as one matrix product: that is the form in which int8 and bfloat16 kernels are fast."""

    def __init__(self, width: int, filters: int, dilation: int = 1) -> None:
        super().__init__()
        self.dilation = dilation
        self.product = nn.Linear(3 * width, filters)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        reach = self.dilation
        states = states * mask
        padded = nn.functional.pad(states, (0, 0, reach, reach))
        return torch.relu(self.product(torch.cat([padded[:, : -2 * reach], states, padded[:, 2 * reach :]], dim=-1)))


class Network(nn.Module):
    """Encoder, residual convolutions, BiLSTM beside a CNN, self-attention and a CRF, each as the settings ask."""

    def __init__(
        self, settings: Architecture, encoder: CharacterEncoder | PretrainedEncoder, scheme: TagScheme
    ) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = encoder
        self.dropout = nn.Dropout(settings.dropout)
        width, both = encoder.width, 2 * settings.hidden
        self.convolutions = nn.ModuleList(Convolution(width, width, dilation) for dilation in settings.dilations)
        self.lstms = nn.ModuleList(BiLSTM(both if n else width, settings.hidden) for n in range(settings.lstm_layers))
        self.cnn = Convolution(width, both) if settings.parallel_cnn else None
        width = (both if self.lstms else width) + (both if self.cnn else 0)
        heads = settings.attention_heads
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True) if heads else None
        self.output = nn.Linear(width, scheme.size)
        self.crf = _constrained_crf(scheme) if settings.crf else None

    def forward(self, ids: Tensor, lengths: Tensor, roles: Tensor) -> Tensor:
        """Emission scores: batch, character, tag."""
        real = torch.arange(ids.shape[1], device=ids.device) < lengths[:, None]
        states = self.dropout(self.encoder(ids, lengths, roles))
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
        emissions: Tensor = self.output(states).float()
        return emissions

    def parameter_groups(self, rates: dict[str, float], otherwise: float) -> list[dict[str, Any]]:
        """Optimiser groups, with learning rates chosen by the start of each parameter's name."""
        by_rate = defaultdict(list)
        for name, parameter in self.named_parameters():
            by_rate[next((rate for start, rate in rates.items() if name.startswith(start)), otherwise)].append(
                parameter
            )
        return [{"params": parameters, "lr": rate} for rate, parameters in by_rate.items()]

    def transitions(self) -> Transitions | None:
        if self.crf is None:
            return None
        learned = (self.crf.start_transitions, self.crf.transitions, self.crf.end_transitions)
        return Transitions(*(scores.detach().cpu().numpy() for scores in learned))


def _constrained_crf(scheme: TagScheme) -> CRF:
    crf = CRF(scheme.size, batch_first=True)
    crf.start_transitions.data[~torch.from_numpy(scheme.may_start)] = ILLEGAL_SCORE
    crf.transitions.data[~torch.from_numpy(scheme.may_follow)] = ILLEGAL_SCORE
    crf.end_transitions.data[~torch.from_numpy(scheme.may_end)] = ILLEGAL_SCORE
    return crf
