import json
import shutil
import tracemalloc
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kg_builder
from extractors.labels.reading import read_labels
from extractors.tagger import WINDOW, Tagger
from graph.records import Passage
from kg_builder import KgError

FAULT = "。7号道岔反位无表示，更换自动开闭器后恢复正常。"


@pytest.fixture(scope="module")
def tagger(pack):
    return Tagger.load(pack.model)


def found(tagger, text):
    return [(text[m.start : m.end], m.label) for m in tagger.tag([Passage(text)])[0].mentions]


@pytest.mark.parametrize(
    "before", ["道岔\u200b卡阻\u3000已处理。", "㈠轴温９０℃，①号车。", "😀İ。", "\x00\ud7ff\U0010ffff"]
)
def test_offsets_do_not_drift(tagger, before):
    assert ("反位无表示", "Phenomenon") in found(tagger, before + FAULT)


def test_case_and_punctuation_are_kept(tagger):
    assert found(tagger, "ZPW-2000A轨道电路在K12+300处红光带") == [
        ("ZPW-2000A轨道电路", "Position"),
        ("红光带", "Phenomenon"),
    ]


def test_width_case_and_script_do_not_change_the_spans(tagger):
    plain, other = tagger.tag([Passage("3DG轨道电路红光带,更换绝缘"), Passage("３ｄｇ軌道電路紅光帶，更換絕緣")])
    assert plain.mentions == other.mentions != []


def test_a_repeated_string_is_tagged_where_it_is_meant(tagger):
    ((_, mentions, _),) = tagger.tag([Passage("转辙机每月检查。转辙机动作电流超标。")])
    assert [(m.start, m.end) for m in mentions if m.label == "Position"] == [(8, 11)]


def test_a_fault_survives_at_every_window_edge(tagger):
    texts = ["巡" * n + FAULT + tail for n in range(WINDOW // 2, 2 * WINDOW) for tail in ("", "巡" * WINDOW)]
    for text, (_, mentions, _) in zip(texts, tagger.tag([Passage(text) for text in texts]), strict=True):
        spans = [text[m.start : m.end] for m in mentions]
        assert [span for span in spans if "巡" not in span] == ["7号道岔", "反位无表示", "更换自动开闭器", "恢复正常"]


def test_a_text_gives_the_same_result_alone_as_in_any_batch(tagger, pack):
    passages = [Passage(text) for text in ("", " ", "轨", FAULT * 40)]
    passages += [example.passage for example in read_labels([pack.folder / "corpus" / "test"]).examples]
    assert tagger.tag(passages) == [tagger.tag([passage])[0] for passage in passages]
    assert tagger.tag([]) == []


@given(st.lists(st.text() | st.sampled_from([FAULT, "巡" * 150]), max_size=8).map("".join))
def test_mentions_are_ordered_slices_with_probabilities(tagger, text):
    ((_, mentions, _),) = tagger.tag([Passage(text)])
    assert all(0 <= m.start < m.end <= len(text) and 0 <= m.score <= 1 for m in mentions)
    assert all(a.end <= b.start for a, b in pairwise(mentions))


def test_a_long_document_is_tagged_whole_in_flat_memory(tagger):
    def peak(copies):
        tracemalloc.start()
        count = sum(span == ("反位无表示", "Phenomenon") for span in found(tagger, FAULT * copies))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert count == copies
        return most

    assert peak(8000) < 1.5 * peak(2000)


def test_the_shipped_model_is_small_and_scores_well_on_the_written_test_part(pack):
    assert sum(path.stat().st_size for path in pack.model.iterdir()) < 8_000_000
    assert kg_builder.evaluate(pack.folder / "corpus" / "test", pack="railway")["overlap"]["f1"] > 0.85


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "model.json").unlink(), "not a model folder"),
        (lambda folder: (folder / "alphabet.json").unlink(), "lacks alphabet.json"),
        (lambda folder: (folder / "network.onnx").write_bytes(b"cut"), "damaged"),
        (lambda folder: (folder / "model.json").write_text(json.dumps({"format": 99})), "format 99"),
    ],
)
def test_a_bad_model_folder_is_refused(pack, tmp_path, damage, message):
    damage(folder := shutil.copytree(pack.model, tmp_path / "model"))
    with pytest.raises(KgError, match=message):
        Tagger.load(folder)
