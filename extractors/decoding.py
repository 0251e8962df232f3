"""Constrained decoding of many sequences at once, with the probability of each span.

Sequences are sorted longest first and laid out step by step, so step `t` is one contiguous block that holds
the sequences still running. Each pass is then one numpy call a step, however many sequences there are.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.tags import BEGIN, MIDDLE, TagScheme
from graph.records import Mention

Floats = NDArray[np.floating]
Ints = NDArray[np.int64]

# Keeps every legal path possible, so that the forward pass cannot underflow to zero.
LOWEST_EMISSION = -60.0


class Transitions(NamedTuple):
    """A CRF's learned scores."""

    start: Floats
    between: Floats
    end: Floats


class _Steps:
    """The step-by-step layout of sequences of descending length."""

    def __init__(self, lengths: Ints) -> None:
        running = np.searchsorted(-lengths, -np.arange(lengths[0]), side="left")
        edges = np.concatenate([[0], np.cumsum(running)])
        self.blocks = [slice(a, b) for a, b in pairwise(edges.tolist())]
        # For each step but the first: the part of the previous block that carries on, and the step's own block.
        self.links = [(slice(a.start, a.start + b.stop - b.start), b) for a, b in pairwise(self.blocks)]
        self.sequence = np.repeat(np.arange(len(lengths)), lengths)
        self.offset = np.arange(edges[-1]) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        self.place = edges[self.offset] + self.sequence
        self.last = edges[lengths - 1] + np.arange(len(lengths))


class Decoder:
    """Every method takes the sequences' emissions one after another, and their lengths in descending order."""

    def __init__(self, scheme: TagScheme, learned: Transitions | None = None) -> None:
        self._scheme, self._is_learned = scheme, learned is not None
        self._follows = np.where(scheme.may_start, 0, 1 + scheme.label_of)
        start, between, end = learned or (0.0, 0.0, 0.0)
        self._start = np.where(scheme.may_start, start, -np.inf).astype(np.float32)
        self._between = np.where(scheme.may_follow, between, -np.inf).astype(np.float32)
        self._end = np.where(scheme.may_end, end, -np.inf).astype(np.float32)
        self._weights = np.exp(self._between.astype(np.float64))

    def decode(self, emissions: Floats, lengths: Ints) -> list[list[Mention]]:
        """The mentions on each sequence's best legal path."""
        steps = _Steps(lengths)
        scores = self._lay_out(emissions, steps)
        tags = self._best_path(scores, steps)[steps.place]
        forward, backward, evidence = self._forward_backward(scores, steps)

        # P(span) = forward at its start * each later step's share * backward at its end.
        share = np.where(self._scheme.may_start[tags], 1.0, self._weights[np.roll(tags, 1), tags])
        share *= np.where(self._scheme.opens[tags], forward[tags, steps.place], evidence[tags, steps.place])
        first, last = np.flatnonzero(self._scheme.opens[tags]), np.flatnonzero(self._scheme.closes[tags])
        share[tags == 0] = 1.0
        probability = np.multiply.reduceat(share, first) * backward[tags[last], steps.place[last]]

        found: list[list[Mention]] = [[] for _ in lengths]
        labels = self._scheme.labels
        for sequence, start, end, label, score in zip(
            steps.sequence[first].tolist(),
            steps.offset[first].tolist(),
            (steps.offset[last] + 1).tolist(),
            self._scheme.label_of[tags[first]].tolist(),
            probability.round(3).tolist(),
            strict=True,
        ):
            found[sequence].append(Mention(start, end, labels[label], score))
        return found

    def marginals(self, emissions: Floats, lengths: Ints) -> Floats:
        """The probability of each tag at each character, in the layout of `emissions`."""
        steps = _Steps(lengths)
        forward, backward, _ = self._forward_backward(self._lay_out(emissions, steps), steps)
        marginals: Floats = (forward * backward).T[steps.place]
        return marginals

    def _lay_out(self, emissions: Floats, steps: _Steps) -> Floats:
        rows = np.empty_like(emissions)
        rows[steps.place] = emissions
        scores = np.ascontiguousarray(rows.T)
        scores -= scores.max(axis=0)
        np.maximum(scores, LOWEST_EMISSION, out=scores)
        scores[:, steps.blocks[0]] += self._start[:, None]
        scores[:, steps.last] += self._end[:, None]
        return scores

    def _best_path(self, scores: Floats, steps: _Steps) -> Ints:
        best = scores.copy()
        for before, here in steps.links:
            best[:, here] += self._best_before(best[:, before])
        tags = np.zeros(scores.shape[1], dtype=np.int64)
        tags[steps.last] = best[:, steps.last].argmax(axis=0)
        for before, here in reversed(steps.links):
            tags[before] = (best[:, before] + self._between[:, tags[here]]).argmax(axis=0)
        return tags

    def _best_before(self, best: Floats) -> Floats:
        """For each tag, the best score of a path that can lead to it."""
        reached: Floats
        if self._is_learned:
            reached = (best[:, None] + self._between[:, :, None]).max(axis=0)
        else:
            # A tag follows either any closed one or its own label's open ones, so cost is linear in the labels.
            closed = best[self._scheme.may_end].max(axis=0, keepdims=True)
            reached = np.concatenate([closed, np.maximum(best[1 + BEGIN :: 4], best[1 + MIDDLE :: 4])])[self._follows]
        return reached

    def _forward_backward(self, scores: Floats, steps: _Steps) -> tuple[Floats, Floats, Floats]:
        """Scaled passes, in float64 so that a rounded score does not depend on the rest of the batch."""
        evidence = np.exp(scores, dtype=np.float64)
        forward = np.empty_like(evidence)
        first = steps.blocks[0]
        forward[:, first] = evidence[:, first] / evidence[:, first].sum(axis=0)
        for before, here in steps.links:
            reached = (self._weights.T @ forward[:, before]) * evidence[:, here]
            scale = 1.0 / reached.sum(axis=0)
            forward[:, here] = reached * scale
            evidence[:, here] *= scale
        backward = np.ones_like(evidence)
        for before, here in reversed(steps.links):
            backward[:, before] = self._weights @ (evidence[:, here] * backward[:, here])
        return forward, backward, evidence
