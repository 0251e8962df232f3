"""The one tagging network. The teacher and the compact model are settings of it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torchcrf import CRF

from extractors.decoding import Floats, Transitions
from extractors.model_folder import Manifest
from extractors.pairs import Pairs
from extractors.runtime import Batch, Runtime
from extractors.tags import TagScheme
from extractors.training.device import DEVICE, tensors
from extractors.training.encoders import Encoder
from extractors.training.layers import PAIR_FEATURES, Convolution, Dropout, PairScorer, Recurrent
from extractors.training.settings import Architecture
from graph.errors import KgError

# pytorch-crf allows every transition. Starting the illegal ones this low lets training match decoding.
ILLEGAL_SCORE = -20.0


class Network(nn.Module):
    """Encoder, residual convolutions, a recurrent layer beside a CNN, self-attention, a CRF and a pair scorer."""

    def __init__(self, manifest: Manifest, encoder: Encoder) -> None:
        super().__init__()
        settings = Architecture.model_validate(manifest.architecture)
        self.manifest, self.encoder, self.scheme = manifest, encoder, TagScheme(manifest.labels)
        self.fold = self.scheme.folded(settings.scheme)
        self.tags = int(self.fold.max()) + 1
        self.dropout = Dropout(settings.dropout)
        width, both = encoder.width, (1 + settings.bidirectional) * settings.hidden
        self.convolutions = nn.ModuleList(Convolution(width, width, dilation) for dilation in settings.dilations)
        self.lstms = nn.ModuleList(Recurrent(both if n else width, settings) for n in range(settings.lstm_layers))
        self.cnn = Convolution(width, both) if settings.parallel_cnn else None
        width = (both if self.lstms else width) + (both if self.cnn else 0)
        heads = settings.attention_heads
        if heads and width % heads:
            raise KgError(f"--attention {heads} does not divide the head's width, {width}. Change it or --hidden.")
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True) if heads else None
        self.output = nn.Linear(width, manifest.layers * self.tags + (PAIR_FEATURES if manifest.relations else 0))
        self.crf = self._constrained_crf() if settings.crf else None
        self.pairs = PairScorer(len(manifest.labels), len(manifest.relations)) if manifest.relations else None

    def forward(self, ids: Tensor, lengths: Tensor, roles: Tensor, texts: Sequence[str] = ()) -> Tensor:
        """For each character: each layer's tag scores, then the features for the pair scorer."""
        real = torch.arange(ids.shape[1], device=ids.device) < lengths[:, None]
        states = self.dropout(self.encoder(ids, lengths, roles, texts))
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
        outputs: Tensor = self.output(states).float()
        return outputs

    def parameter_groups(self, rates: dict[str, float], otherwise: float) -> list[dict[str, Any]]:
        """Optimiser groups, with learning rates chosen by the start of each parameter's name."""
        by_rate = defaultdict(list)
        for name, parameter in self.named_parameters():
            if parameter.requires_grad:
                rate = next((rate for start, rate in rates.items() if name.startswith(start)), otherwise)
                by_rate[rate].append(parameter)
        return [{"params": parameters, "lr": rate} for rate, parameters in by_rate.items()]

    def runtime(self) -> Runtime:
        """The network as `Tagger` calls it, its scores spread from the network's own scheme to BMES."""
        self.to(DEVICE).eval()
        fold, layers = self.fold, self.manifest.layers
        scores = (self.tags * np.arange(layers)[:, None] + fold).ravel()
        columns = np.concatenate([scores, np.arange(layers * self.tags, self.output.out_features)])

        @torch.inference_mode()
        def read(batch: Batch) -> Floats:
            outputs: Floats = self(*tensors(batch.arrays().values()), batch.texts).cpu().numpy()
            return outputs[..., columns]

        @torch.inference_mode()
        def relate(features: Floats, pairs: Pairs) -> Floats:
            assert self.pairs is not None
            chances: Floats = self.pairs(*tensors([features, *pairs])).float().sigmoid().cpu().numpy()
            return chances

        if self.crf is None:
            return Runtime(read, relate)
        learned = (self.crf.start_transitions, self.crf.transitions, self.crf.end_transitions)
        start, between, end = (part.detach().cpu().numpy() for part in learned)
        return Runtime(read, relate, Transitions(start[fold], between[np.ix_(fold, fold)], end[fold]))

    def _constrained_crf(self) -> CRF:
        crf, scheme = CRF(self.tags, batch_first=True), self.scheme
        stands_for = self.fold == np.arange(self.tags)[:, None]
        crf.start_transitions.data[~(stands_for @ scheme.may_start)] = ILLEGAL_SCORE
        crf.transitions.data[~(stands_for @ scheme.may_follow @ stands_for.T)] = ILLEGAL_SCORE
        crf.end_transitions.data[~(stands_for @ scheme.may_end)] = ILLEGAL_SCORE
        return crf
