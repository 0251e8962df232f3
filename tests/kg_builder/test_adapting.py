"""Going on from the shipped model: with labels, and with a log's columns alone."""

from itertools import product

import pytest

import kg_builder
from kg_builder import KgError, Workspace
from kg_builder.column_labels import corrected
from tests.helpers import HEADER, WORK_ORDERS, Graph, example, write, write_labels, write_log

SYMPTOMS = ["出料跑偏", "成品起皱", "胶层起泡", "端面毛糙"]
CAUSES = ["张力偏小", "浆料结皮", "辊筒积胶", "环境返潮"]
MEASURES = ["重调纠偏", "过筛换浆", "刮辊除胶", "开除湿机"]


def test_from_learns_a_new_label_and_keeps_the_old_ones(pack):
    texts = product(
        ["王", "李", "赵"], ["工长", "班长", "主任"], ["3号道岔卡阻", "5G红光带", "信号机灭灯"], ["报告", "确认"]
    )
    examples = [example(f"{{P|{name}{title}}}{verb}{fault}") for name, title, fault, verb in texts]
    labels = write_labels("a.jsonl", [e._replace(mentions=[e.mentions[0]._replace(label="Person")]) for e in examples])
    result = kg_builder.train(labels, "model", quick=True, start="railway", rounds=3)
    assert result["scores"]["dev"]["f1"] > 0.9
    assert kg_builder.evaluate(pack.folder / "corpus" / "test", "model")["overlap"]["f1"] > 0.83
    (line,) = kg_builder.extract(write("b.txt", "李工长报告3号道岔卡阻"), model="model")
    assert [mention["label"] for mention in line["mentions"]] == ["Person", "Position", "Phenomenon"]


def test_columns_teach_running_text_and_build_takes_the_model_up(kg):
    rows = [["2024-05-01", "青岚站", *cells] for cells in product(SYMPTOMS, [*CAUSES, "原因不明"], MEASURES)]
    log = write_log("log.csv", rows, [*HEADER[:-1], "怎么办"], "gb18030")
    accounts = write("accounts.txt", "\n".join(map("{}，实为{}，{}".format, SYMPTOMS, CAUSES[::-1], MEASURES)))
    kg("build", accounts, "--pack", "railway")
    assert Graph(Workspace()).names("Cause") != sorted(CAUSES)

    done = kg("train", log, "--columns", "--column", "怎么办=measure", "--quick", "--rounds", 3, "--out", "model")
    assert "labels made from the columns" in done.stdout
    other = write("other.txt", "7号道岔无表示，原因不明")
    assert kg("build", other, "--pack", "railway", "--model", "model", "--json")["refreshed"] == ["../accounts.txt"]
    assert kg("build", other, "--pack", "railway", "--json")["refreshed"] == []
    graph = Graph(Workspace())
    assert (graph.names("Cause"), graph.names("Measure")) == (sorted(CAUSES), sorted(MEASURES))
    assert "7号道岔" in graph.names("Position")


def test_columns_need_such_columns():
    with pytest.raises(KgError, match="--column HEADER=ROLE"):
        kg_builder.train(write("a.txt", "7号道岔无表示"), "model", columns=True, quick=True)


@pytest.mark.parametrize(
    ("type_", "markup", "wanted"),
    [
        ("Cause", "经现场检查，刀库乱刀", ["刀库乱刀"]),
        ("Cause", "刀库乱刀引起的故障", ["刀库乱刀"]),
        ("Cause", "经检查，原因不明", []),
        ("Measure", "已过筛换浆，{O|试验正常}", ["过筛换浆", "试验正常"]),
        ("Phenomenon", "2024-05-03 10:32 {P|刀库}乱刀", ["刀库", "乱刀"]),
        ("Phenomenon", "卧式加工中心，Y轴导轨润滑不足。", None),
    ],
)
def test_a_cell_is_its_own_name_only_where_it_says_one_thing(pack, type_, markup, wanted):
    found = corrected(example(markup), type_, pack)
    assert (found and [found.passage.text[m.start : m.end] for m in found.mentions]) == wanted


def test_from_keeps_relations_that_the_new_labels_lack(own_pack):
    labels = write_labels("a.jsonl", [order._replace(relations=()) for order in WORK_ORDERS])
    kg_builder.train(labels, "model", start=own_pack, quick=True, rounds=2)
    assert kg_builder.evaluate(own_pack / "corpus", "model")["relations"]["f1"] > 0.9


def test_retraining_a_packs_model_keeps_its_label_depth_and_refuses_other_labels():
    deep = [e._replace(mentions=[m._replace(label=f"{m.label}/x") for m in e.mentions]) for e in WORK_ORDERS]
    kg_builder.new_pack("plant", labels := write_labels("a.jsonl", deep), label_depth=1, rounds=1)
    result = kg_builder.train(labels, "plant/model", quick=True, rounds=1)
    assert list(result["scores"]["dev"]["by_label"]) == ["fault-state", "设备"]
    with pytest.raises(KgError, match="no type for fault-state/x"):
        kg_builder.train(labels, "plant/model", quick=True, label_depth=2)
