"""The one tagging network. The teacher and the compact model are settings of it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torchcrf import CRF

from extractors.decoding import Floats, Transitions
from extractors.model_folder import Manifest
from extractors.pairs import Pairs
from extractors.runtime import Batch, Runtime
from extractors.tags import TagScheme
from extractors.training.body import Body
from extractors.training.device import DEVICE, tensors
from extractors.training.encoders import Encoder
from extractors.training.layers import PAIR_FEATURES, PairScorer
from extractors.training.settings import Architecture

# pytorch-crf allows every transition. Starting the illegal ones this low lets training match decoding.
ILLEGAL_SCORE = -20.0


class Network(Body):
    """The body, then tag scores, a CRF and a pair scorer."""

    def __init__(self, manifest: Manifest, encoder: Encoder) -> None:
        settings = Architecture.model_validate(manifest.architecture)
        super().__init__(settings, encoder)
        self.manifest, self.scheme = manifest, TagScheme(manifest.labels)
        self.fold = self.scheme.folded(settings.scheme)
        self.tags = int(self.fold.max()) + 1
        self.output = nn.Linear(self.width, manifest.layers * self.tags + (PAIR_FEATURES if manifest.relations else 0))
        self.crf = self._constrained_crf() if settings.crf else None
        self.pairs = PairScorer(len(manifest.labels), len(manifest.relations)) if manifest.relations else None

    def forward(self, ids: Tensor, lengths: Tensor, roles: Tensor, texts: Sequence[str] = ()) -> Tensor:
        """For each character: each layer's tag scores, then the features for the pair scorer."""
        outputs: Tensor = self.output(self.refine(self.encoder(ids, lengths, roles, texts), lengths)).float()
        return outputs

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
