import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from linkers import neighbours
from linkers.model import SCALE
from linkers.resolution import Likeness, Verdict, resolve

NAME = st.sampled_from("abcdefg")
PAIRS = st.lists(st.tuples(NAME, NAME).filter(lambda pair: pair[0] != pair[1]), max_size=12)


def heads(likenesses=(), verdicts=(), terms=(), absent=(), opposed=()):
    found = resolve(
        [Likeness(*row) for row in likenesses],
        [Verdict(*row) for row in verdicts],
        terms,
        lambda name: name not in absent,
        lambda *pair: "".join(sorted(pair)) in opposed,
    )
    return {name: merge.head for name, merge in found.items()}


def test_a_chain_does_not_join_its_ends():
    assert heads([("b", "a", 0.9), ("c", "b", 0.9)]) == {"b": "a"}


def test_a_name_joins_its_best_head():
    assert heads([("c", "a", 0.9), ("c", "b", 0.95)]) == {"c": "b"}


def test_opposites_do_not_meet_under_one_head():
    assert heads([("b", "a", 0.9), ("c", "a", 0.9)], opposed=["bc"]) == {"b": "a"}


def test_a_term_names_its_entity_and_never_joins_another():
    assert heads([("b", "a", 0.9), ("c", "b", 0.9)], [("b", "c", True)], terms="bc") == {"a": "b"}


def test_decisions_hold_through_a_name_that_is_gone():
    assert heads(verdicts=[("a", "b", True), ("c", "b", True, "review", True)], absent="b") == {"c": "a"}


@given(PAIRS, PAIRS, PAIRS, st.randoms())
def test_rejections_hold_and_order_does_not_matter(near, same, different, chance):
    likenesses = [(max(pair), min(pair), 0.9) for pair in near]
    verdicts = [(*pair, False) for pair in different] + [(*pair, True) for pair in same]
    found = heads(likenesses, verdicts)
    assert all(found.get(one, one) != found.get(other, other) for one, other in different)
    assert not found.keys() & set(found.values())
    assert heads(chance.sample(likenesses, len(likenesses)), verdicts) == found


def test_the_search_is_exact_whatever_its_blocks(monkeypatch):
    chance = np.random.default_rng(0)
    raw = chance.normal(size=(9, 24))[chance.integers(9, size=400)] + 0.5 * chance.normal(size=(400, 24))
    vectors = np.clip(np.rint(SCALE * raw / np.linalg.norm(raw, axis=1, keepdims=True)), -127, 127).astype(np.int8)
    products = vectors.astype(int) @ vectors.astype(int).T
    wanted = set()
    for row in range(400):
        near = [n for n in range(row) if products[row, n] >= 0.7 * SCALE**2]
        best = sorted(near, key=lambda n, row=row: -products[row, n])
        wanted |= {(row, n) for n in near[: neighbours.EARLIEST] + best[: neighbours.NEAREST]}
    assert len(wanted) > 1000
    for rows in (7, 2048):
        monkeypatch.setattr(neighbours, "BLOCK_ROWS", rows)
        found = neighbours.earlier_neighbours(vectors, np.arange(400), 0.7)
        assert {pair for later, earlier, _ in found for pair in zip(later, earlier, strict=True)} == wanted
