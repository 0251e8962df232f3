import json
import shutil
from itertools import product
from pathlib import Path

import pytest

import kg_builder
from kg_builder import KgError
from linkers.training.settings import HEADS, PRESETS
from tests.extractors.training.tiny import save_encoder
from tests.helpers import Graph, write, write_log

PUBLISHED = next(iter(PRESETS))
TINY = {"task": "link", "hidden": 32, "learning_rate": 3e-3}
PARTS = {"油缸": "液压缸", "轴承": "轴", "皮带": "带", "水泵": "泵", "球阀": "阀", "车门": "门", "受电弓": "弓"}
STATES = {"漏油": "见漏", "异响": "另响", "卡滞": "卡", "过热": "热", "故障": "障", "复位": "复"}
ROWS = [
    (f"{machine}{PARTS[part]}{STATES[state]}", f"{machine}的{part}{state}")
    for machine, part, state in product(["挖掘机", "装载车", "crh", "挖车"], PARTS, STATES)
]


def table(name, header, rows):
    return write(name, "\n".join([header, *(",".join(row) for row in rows)]))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("linker")
    save_encoder(folder / "encoder")
    table(folder / "train.csv", "mention,term", [row for n, row in enumerate(ROWS) if n % 5])
    table(folder / "test.csv", "mention,term", ROWS[::5])
    table(folder / "terms.csv", "term", [row[1:] for row in ROWS])
    return folder


def train(home, out, **changes):
    settings = TINY | {"terms": home / "terms.csv", "encoder": home / "encoder", "epochs": 6, "rounds": 5} | changes
    return kg_builder.train(home / "train.csv", out, **settings)


@pytest.fixture(scope="module")
def model(home):
    train(home, home / "model")
    return home / "model"


@pytest.mark.parametrize("name", ["model", "model-teacher"])
def test_teacher_and_compact_link_unseen_mentions_wherever_they_are_moved(home, model, name):
    scores = kg_builder.evaluate(home / "test.csv", shutil.copytree(home / name, "moved"))
    assert min(scores["accuracy"], scores["mrr"], scores["pairs"]["precision"]) > 0.8
    assert scores["names"] == len(ROWS[::5])


def test_a_trained_linker_can_answer_no_match(home, model):
    rows = kg_builder.link(write("names.txt", f"{ROWS[1][0]}\n榴莲"), home / "terms.csv", model=model)
    assert [row["linked"] for row in rows] == [[ROWS[1][1]], []]


def test_a_stopped_run_resumes_to_the_same_bytes(home, model, monkeypatch):
    monkeypatch.setattr("extractors.training.loop.CHECKPOINT_SECONDS", 0)

    def stop(task, fraction):
        if task == "Training the teacher" and fraction > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(home, "again", progress=stop)
    monkeypatch.setattr("extractors.training.loop.CHECKPOINT_SECONDS", 120)
    train(home, "again")
    assert Path("again/network.onnx").read_bytes() == (model / "network.onnx").read_bytes()


def test_the_published_method_splits_6_2_2_and_may_not_merge_a_graph(home, workspace):
    flows = table("flows.csv", "flow,function", ROWS)
    card = kg_builder.train(flows, "out", preset=PUBLISHED, encoder=home / "encoder", epochs=1, rounds=1, **TINY)
    assert [card["data"][f"{part}_pairs"] for part in ("train", "dev", "test")] == [100, 34, 34]
    assert (card["scores"]["test"]["pairs"]["pair_count"], json.loads(Path("out/model.json").read_bytes())["sure"]) == (
        68,
        0.5,
    )
    with pytest.raises(KgError, match="would merge different things"):
        workspace.build(write_log("a.csv"), "railway", linker="out")
    assert workspace.build(flows, "ats", model="out")["counts"]["Case"] == len(ROWS)


def test_compare_runs_every_ablation(home):
    settings = ["tf-idf", f"{PUBLISHED} encoder=characters", *(f"{PUBLISHED} head={head}" for head in HEADS)]
    common = TINY | {"encoder": home / "encoder", "epochs": 1}
    result = kg_builder.compare(home / "train.csv", settings, test=home / "test.csv", seeds=1, **common)
    assert [row["setting"] for row in result["rows"]] == settings
    assert [row["mrr"] is None for row in result["rows"]] == [name.endswith(("tf-idf", "encoder")) for name in settings]
    assert result["rows"][0]["f1"]["mean"] > 0.7


def test_decisions_train_a_linker_that_a_build_then_uses(workspace, monkeypatch):
    corpus = kg_builder.pack.SHIPPED_LINKER.with_name("corpus")
    for name, step in (("train/railway-indoor.csv", 4), ("dev/pairs.csv", 3)):
        write(f"corpus/{name}", "\n".join((corpus / name).read_text("utf-8").splitlines()[::step]))
    monkeypatch.setattr("kg_builder.link_training.CORPUS", Path("corpus"))
    log = write_log("a.csv", [["黑屏", name] for name in ("大黄柜", "融冰控制柜")], ["故障现象", "故障设备"])
    workspace.build(log, "railway")
    workspace.review.merge("大黄柜", "融冰控制柜")
    workspace.review.export("pairs.csv")
    assert kg_builder.train("pairs.csv", "mine", task="link", quick=True, rounds=1)["scores"]["dev"]["precision"] > 0.95

    fresh = kg_builder.Workspace("fresh")
    fresh.build(log, "railway", linker="mine")
    fresh.build(log, "railway")
    assert Graph(fresh).names("Position") == ["大黄柜"]
    workspace.build(log, "railway", linker="mine")
    assert Graph(workspace).names("Position") == ["融冰控制柜"]


def test_a_tagger_is_not_taken_for_a_linker(pack, model):
    with pytest.raises(KgError, match="holds a tagger, and this needs a linker"):
        kg_builder.link(write("a.txt", "道岔"), "a.txt", model=pack.model)
    with pytest.raises(KgError, match="holds a linker, and this needs a tagger"):
        kg_builder.extract("a.txt", model=model)
