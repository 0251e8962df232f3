"""Going on from the shipped model: with labels, and with a log's columns alone."""

from itertools import product

import pytest

import kg_builder
from kg_builder import KgError, Workspace
from tests.helpers import HEADER, Graph, example, write, write_labels, write_log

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
