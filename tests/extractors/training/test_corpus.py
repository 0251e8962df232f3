import random
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from extractors.examples import joined, triples
from extractors.labels.reading import read_labels
from extractors.tagger import WINDOW
from extractors.tags import in_layers
from extractors.training.augmentation import Rewriter
from extractors.training.corpus import fitting_windows, prepare
from extractors.training.settings import DEFAULT
from graph.folding import normalise
from graph.records import Mention, Passage, Relation
from tests.helpers import STATES, WORK_ORDERS, example


def written(examples):
    return [e.passage.text[m.start : m.end] for e in examples for m in e.mentions]


@given(st.lists(st.sampled_from(["巡" * 37, "，", "{P|7号道岔}", "{C|" + "长" * 90 + "}"]), min_size=1, max_size=40))
def test_windows_lose_no_text_and_cut_no_mention(parts):
    whole = example("".join(parts))
    windows = list(fitting_windows(whole))
    assert "".join(window.passage.text for window in windows) == whole.passage.text
    assert all(0 < len(window.passage.text) <= WINDOW for window in windows)
    assert written(windows) == written([whole])


@given(st.lists(st.sampled_from(WORK_ORDERS), min_size=20, max_size=60))
def test_windows_cut_no_near_relation(orders):
    texts = [order.passage.text for order in orders]
    whole = joined(Passage("".join(texts)), [(len("".join(texts[:n])), order) for n, order in enumerate(orders)])
    assert sum(len(window.relations) for window in fitting_windows(whole)) == len(whole.relations)


@given(st.lists(st.builds(lambda a, n, x: Mention(a, a + n, x), st.integers(0, 9), st.integers(1, 5), st.text("ab"))))
def test_layers_hold_every_mention_and_no_overlap(mentions):
    layers = [sorted(layer) for layer in in_layers(mentions)]
    assert sorted(mention for layer in layers for mention in layer) == sorted(mentions)
    assert all(a.end <= b.start for layer in layers for a, b in pairwise(layer))


def test_the_dev_part_shares_no_text_with_training_however_it_is_typed():
    spellings = ["{{P|{}号道岔}}卡阻", "{{P|{}號道岔}} 卡阻", "{{P|{}号道岔}}卡阻"]
    corpus = prepare([example(form.format(n)) for n in range(40) for form in spellings], [], DEFAULT, "")
    training, dev = ({normalise(e.passage.text) for e in part} for part in (corpus.training, corpus.dev))
    assert (len(training), len(dev), training & dev) == (36, 4, set())


def test_rewritten_text_keeps_valid_labels(pack):
    examples = read_labels([pack.folder / "corpus" / "test"]).examples
    copies = list(Rewriter(examples, ["text"]).copy(random.Random(0)))
    assert len({copy.passage.text for copy in copies} - {e.passage.text for e in examples}) > len(examples) / 2
    assert all(0 <= m.start < m.end <= len(copy.passage.text) for copy in copies for m in copy.mentions)


def test_rewritten_text_keeps_its_relations():
    copies = list(Rewriter(WORK_ORDERS, ["text"]).copy(random.Random(0)))
    found = [(e.passage.text, *triple) for e in copies for triple in triples(e)]
    assert sum(label == "故障" for *_, label, _ in found) == sum(
        text.replace(" ", "") in STATES for text in written(copies)
    )
    assert all(head[0] < tail[0] and head[1] == tail[1] for _, head, tail, label, _ in found if label == "isA")


def test_a_chain_of_relations_is_cut_as_seldom_as_can_be_and_the_loss_is_counted():
    whole = example("".join(f"{{P|部件{n:04}}}损坏导致，" for n in range(600)))
    whole = whole._replace(relations=[Relation(n, n + 1, "causes") for n in range(599)])
    windows = list(fitting_windows(whole))
    assert len(windows) < 1.1 * len(whole.passage.text) / WINDOW
    assert prepare([whole], [], DEFAULT, "").manifest.card.data["relations_out_of_reach"] == len(windows) - 1
