import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import classification_report

from extractors.examples import assemble
from extractors.labels.drafts import Draft, checked
from extractors.labels.tokens import tagged
from extractors.mistakes import mistakes
from extractors.scoring import score
from graph.records import Example, Mention, Passage

TAG = st.sampled_from(["O", "O", "B-a", "I-a", "B-b", "I-b", "B-c"])
PASSAGE = Passage("字" * 40)


def from_tags(tags):
    (draft,) = (item for item in tagged("字" * len(tags), tags, tags) if isinstance(item, Draft))
    return next(checked(draft))


@given(st.lists(st.lists(st.tuples(TAG, TAG), min_size=1, max_size=8), max_size=5))
def test_scores_agree_with_seqeval(sentences):
    gold, found = ([["B-a"], *([pair[side] for pair in tags] for tags in sentences)] for side in (0, 1))
    ours = score(*([from_tags(tags) for tags in side] for side in (gold, found)))
    theirs = classification_report(gold, found, output_dict=True, zero_division=0)
    rows = ours["by_label"] | {"micro avg": ours, "macro avg": ours["macro"]}
    assert rows.keys() == theirs.keys() - {"weighted avg"}
    for name, row in rows.items():
        expected = [theirs[name][key] for key in ("precision", "recall", "f1-score")]
        assert [row["precision"], row["recall"], row["f1"]] == pytest.approx(expected, abs=1e-4)


def test_overlap_matches_one_to_one_by_half_the_longer_span():
    gold = [Mention(0, 4, "a"), Mention(10, 20, "a"), Mention(30, 32, "b")]
    found = [Mention(0, 2, "a"), Mention(2, 4, "a"), Mention(10, 14, "a"), Mention(30, 32, "b")]
    result = score([Example(PASSAGE, gold)], [Example(PASSAGE, found)])
    assert (result["precision"], result["recall"]) == (0.25, 0.3333)
    assert (result["overlap"]["precision"], result["overlap"]["recall"]) == (0.5, 0.6667)
    assert result["by_label"]["b"]["f1"] == 1


def test_a_triple_needs_both_spans_both_labels_and_its_direction():
    spans = {n: Mention(3 * n, 3 * n + 2, "a") for n in range(5)}
    gold = assemble(PASSAGE, spans, [(0, n, "r", 1.0) for n in range(1, 5)])
    guessed = {
        0: spans[0],
        1: spans[1],
        2: Mention(6, 7, "a"),
        3: Mention(9, 11, "b"),
        4: spans[4],
        5: Mention(20, 21, "a"),
    }
    found = assemble(PASSAGE, guessed, [(0, 1, "r", 1.0), (0, 2, "r", 1.0), (0, 3, "r", 1.0), (4, 0, "r", 1.0)])
    assert score([gold], [found])["relations"]["f1"] == 0.25
    kinds = [mistake.kind for mistake in mistakes(gold, found, with_relations=True)]
    assert kinds == ["boundary", "label", "extra", *["relation missed"] * 3, *["relation extra"] * 3]
