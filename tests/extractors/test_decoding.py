from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from extractors.decoding import Decoder, Transitions
from extractors.tags import TagScheme

SCHEME = TagScheme(["a", "b"])


def legal_paths(length):
    return [
        path
        for path in product(range(SCHEME.size), repeat=length)
        if SCHEME.may_start[path[0]] and SCHEME.may_end[path[-1]] and all(SCHEME.may_follow[p] for p in pairwise(path))
    ]


PATHS = {length: legal_paths(length) for length in range(1, 5)}


@given(st.lists(st.integers(1, 4), min_size=1, max_size=4), st.integers(0, 2**32 - 1))
def test_paths_and_probabilities_equal_those_found_by_trying_every_path(lengths, seed):
    chance, size = np.random.default_rng(seed), SCHEME.size
    lengths = np.array(sorted(lengths, reverse=True))
    learned = Transitions(chance.normal(size=size), chance.normal(size=(size, size)), chance.normal(size=size))
    emissions = 2 * chance.normal(size=(lengths.sum(), size)).astype(np.float32)
    decoder, edges = Decoder(SCHEME, learned), np.cumsum(lengths)[:-1]

    for rows, mentions, marginals in zip(
        np.split(emissions, edges),
        decoder.decode(emissions, lengths),
        np.split(decoder.marginals(emissions, lengths), edges),
        strict=True,
    ):
        paths = np.array(PATHS[len(rows)])
        scores = rows[np.arange(len(rows)), paths].sum(axis=1) + learned.between[paths[:, :-1], paths[:, 1:]].sum(
            axis=1
        )
        weights = np.exp(scores + learned.start[paths[:, 0]] + learned.end[paths[:, -1]])
        weights /= weights.sum()
        best = paths[weights.argmax()]
        assert SCHEME.encode(len(rows), mentions).tolist() == best.tolist()
        for start, end, _, score in mentions:
            assert score == pytest.approx(weights[(paths[:, start:end] == best[start:end]).all(axis=1)].sum(), abs=6e-4)
        assert marginals[:, 0] == pytest.approx(weights @ (paths == 0), abs=1e-4)


def test_a_confident_illegal_path_is_still_decoded_legally():
    emissions = np.full((300, SCHEME.size), -500.0, dtype=np.float32)
    emissions[::2, 2] = emissions[1::2, 6] = 500.0

    (mentions,) = Decoder(SCHEME).decode(emissions, np.array([300]))

    assert mentions
    assert all(a.end <= b.start for a, b in pairwise(mentions))
    assert all(0 <= mention.score <= 1 for mention in mentions)
