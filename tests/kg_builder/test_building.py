import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from graph.store import projection
from graph.store.database import Database, changed_since, latest_revision
from kg_builder import KgError, Workspace, building, stages
from tests.helpers import OTHER_ROWS, ROWS, Graph, exported, many_rows, write, write_log


def built(name, *steps, pack="railway", **options):
    workspace = Workspace(name)
    for paths in steps:
        workspace.build(paths, pack, **options)
    return workspace


@pytest.fixture
def tagged(monkeypatch):
    """The passages that reach the tagger."""
    texts, tag = [], stages.tag

    def watching(tools, records):
        texts.extend(segment.text for segments in records for segment in segments)
        return tag(tools, records)

    monkeypatch.setattr(stages, "tag", watching)
    return texts


def test_the_graph_has_the_documented_shape(workspace):
    workspace.build(write_log("a.csv", ROWS[:1]), "railway")
    graph = Graph(workspace)
    (fault,), (record,) = graph.all("Fault"), graph.all("Record")
    roles = ["AT", "SHOWS", "CAUSED_BY", "FIXED_BY", "ENDED_IN", "AT_STATION"]
    assert [graph.targets(fault, role)[0]["name"] for role in roles] == [
        "7号道岔",
        "反位无表示",
        "表示缺口偏移",
        "调整缺口",
        "恢复正常",
        "青岚站",
    ]
    assert (fault["date"], graph.targets(fault, "IN"), record["where"]) == ("2024-05-01", [record], "row 2")
    assert graph.targets(record, "FROM")[0]["name"] == "../a.csv"
    assert graph.targets(graph.targets(fault, "AT")[0], "IS_A")[0]["name"] == "道岔"


def test_every_fact_in_the_sample_points_at_its_text(workspace, pack):
    assert workspace.build(pack.folder / "sample", "railway")["counts"]["Record"] >= 200
    graph = Graph(workspace)
    records = {edge["from"]: edge["to"] for edge in graph.edges if edge["type"] == "IN"}
    assert len({edge["properties"]["id"] for edge in graph.edges}) == len(graph.edges)
    for edge in graph.edges:
        span = edge["properties"]
        assert span["origin"] in ("text", "column", "vocabulary", "rule")
        assert edge["to"] in graph.nodes
        if edge["type"] not in ("IN", "FROM", "IS_A", "BELONGS_TO", "INCLUDES"):
            record = graph.nodes[records.get(edge["from"], edge["from"])]["properties"]
            assert record[span["field"]][span["start_char"] : span["end_char"]] == span["text"]


def test_crossed_events_and_a_what_if_with_the_shipped_model(workspace):
    text = "1号道岔卡阻，已清除异物；2号道岔无表示，已更换接点；3号道岔未见异常。\n"
    text += "电源屏1路停电。如果2路也停电，全站信号机将灭灯。"
    workspace.build(write("a.txt", text), "railway")
    graph = Graph(workspace)
    faults = sorted(
        [node["name"][:4] for role in ("AT", "FIXED_BY") for node in graph.targets(f, role)] for f in graph.all("Fault")
    )
    assert faults[:2] == [["1号道岔", "清除异物"], ["2号道岔", "更换接点"]]
    assert [[name[:3] for name in fault] for fault in faults[2:]] == [["电源屏"]]


def test_order_and_repetition_do_not_matter_and_removal_is_exact():
    a, b = write_log("a.csv"), write_log("b.csv", OTHER_ROWS)
    together = built("together", [a, b])
    for number, steps in enumerate([(a, b), (b, a), (a, a, b)]):
        assert exported(built(f"w{number}", *steps)) == exported(together)
    together.remove(b)
    assert exported(together) == exported(built("alone", a))
    together.remove(a)
    assert exported(together) == b""


STEPS = st.tuples(
    st.sampled_from(["a.csv", "b.csv", "c.csv"]), st.none() | st.sampled_from([(0,), (0, 1), (1, 0, 0), (2, 3), (3, 4)])
)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEPS, min_size=1, max_size=7))
def test_any_history_equals_a_fresh_build_and_the_log_names_all_that_changed(tmp_path, steps):
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    workspace, loaded = Workspace(folder / "w"), {write_log(folder / "z.csv", ROWS[2:])}
    workspace.build(loaded, "railway")

    def snapshot():
        with Database(workspace.folder).reading() as db:
            return latest_revision(db).token, {node.id: node for page in projection.all_nodes(db) for node in page}

    for name, rows in steps:
        token, before = snapshot()
        if rows:
            loaded.add(write_log(folder / name, [(ROWS + OTHER_ROWS)[n] for n in rows]))
            workspace.build(folder / name, "railway")
        elif folder / name in loaded:
            loaded.remove(folder / name)
            workspace.remove(folder / name)
        _, after = snapshot()
        with Database(workspace.folder).reading() as db:
            assert {id_ for id_ in before | after if before.get(id_) != after.get(id_)} <= changed_since(db, token)
    assert exported(workspace) == exported(built(folder / "fresh", loaded))


def test_workers_and_chunks_do_not_matter(monkeypatch, pack):
    whole = exported(built("whole", pack.folder / "sample", workers=1))
    monkeypatch.setattr(building, "CHUNK_BYTES", 2000)
    monkeypatch.setattr("graph.store.names.REMEMBERED", 50)
    assert exported(built("chunked", pack.folder / "sample", workers=2)) == whole


def test_evidence_points_at_its_own_file(workspace):
    workspace.build(
        [write_log("一工区/故障.csv", ROWS[:1]).parent, write_log("二工区/故障.csv", OTHER_ROWS[:1]).parent], "railway"
    )
    causes = workspace.diagnose("道岔反位无表示")["causes"]
    assert {cause["name"]: (cause["evidence"][0]["source"], cause["evidence"][0]["where"]) for cause in causes} == {
        "表示缺口偏移": ("../一工区/故障.csv", "row 2"),
        "自动开闭器接点接触不良": ("../二工区/故障.csv", "row 2"),
    }


def test_identical_copies_count_once_under_the_smallest_path(workspace):
    workspace.build(write_log("b.csv"), "railway")
    assert workspace.build(write_log("a.csv"), "railway")["files"][0]["status"] == "copy"
    assert (Graph(workspace).names("Source"), len(Graph(workspace).all("Record"))) == (["../a.csv"], 3)
    Path("b.csv").unlink()
    workspace.remove("a.csv")
    assert (Graph(workspace).names("Source"), len(Graph(workspace).all("Record"))) == (["../b.csv"], 3)


def test_only_an_edited_row_is_renewed(workspace, tagged):
    workspace.build(write_log("a.csv"), "railway")
    before, revision = {record["id"] for record in Graph(workspace).all("Record")}, workspace.status()["revision"]
    tagged.clear()
    assert workspace.build("a.csv", "railway")["files"][0]["status"] == "unchanged"
    assert (tagged, workspace.status()["revision"]) == ([], revision)

    workspace.build(write_log("a.csv", [OTHER_ROWS[1], *ROWS]), "railway")
    assert tagged == OTHER_ROWS[1][2:]
    assert before < {record["id"] for record in Graph(workspace).all("Record")}


def test_a_new_model_retags_without_the_files_and_is_remembered(workspace, pack, tmp_path, tagged):
    model = shutil.copytree(pack.model, tmp_path / "model")
    manifest = json.loads((model / "model.json").read_text(encoding="utf-8"))
    write(model / "model.json", json.dumps(manifest | {"temperature": 9.0}))
    a, b = write_log("a.csv"), write_log("b.csv", OTHER_ROWS)
    own, wanted = exported(built("own", [a, b])), exported(built("fresh", [a, b], model=model))
    workspace.build(a, "railway")
    a.unlink()

    assert workspace.build(b, "railway", model=model)["refreshed"] == ["../a.csv"]
    workspace.build(b, "railway")
    assert exported(workspace) == wanted != own
    workspace.build(b, "railway", model="pack")
    assert exported(workspace) == own


def test_a_new_vocabulary_relinks_without_tagging(pack, tmp_path, tagged):
    folder = shutil.copytree(pack.folder, tmp_path / "mine", ignore=shutil.ignore_patterns("corpus"))
    workspace = built("w", write_log("a.csv"), pack=folder)
    vocabulary = (folder / "vocabulary.csv").read_text(encoding="utf-8")
    write(
        folder / "vocabulary.csv",
        vocabulary.replace("Position,道岔,,", "Position,道岔,线路,") + "Cause,状态不良,,表示缺口偏移|轨端绝缘破损\n",
    )
    tagged.clear()
    workspace.build("a.csv", folder)

    assert (tagged, Graph(workspace).names("Cause")) == ([], ["状态不良"])
    assert exported(workspace) == exported(built("fresh", "a.csv", pack=folder))
    assert workspace.diagnose("3DG红光带")["causes"][0]["name"] == "状态不良"


def test_column_choices_are_remembered_and_can_be_changed(workspace):
    header = ["日期", "车站", "甲", "乙", "丙"]
    workspace.build(write_log("a.csv", ROWS[:1], header), "railway", columns={"甲": "symptom", "乙": "cause"})
    workspace.build(write_log("a.csv", ROWS, header), "railway")
    assert len(Graph(workspace).all("Cause")) == 2
    workspace.build("a.csv", "railway", columns={"乙": "ignore"})
    assert exported(workspace) == exported(built("fresh", "a.csv", columns={"甲": "symptom"}))


def test_a_file_that_goes_bad_keeps_its_last_good_facts(workspace):
    before = exported(built(workspace.folder, write_log("a.csv")))
    write("a.csv", "甲,乙\n1,2\n")
    assert workspace.build("a.csv", "railway")["files"][0]["status"] == "failed"
    assert exported(workspace) == before
    assert "last good version" in workspace.status()["failed"][0]["reason"]
    workspace.build(write_log("a.csv"), "railway")
    assert workspace.status()["failed"] == []


def test_a_renamed_file_is_followed_and_a_vanished_one_is_named(workspace):
    workspace.build(write_log("logs/a.csv").parent, "railway")
    Path("logs/a.csv").rename("logs/b.csv")
    assert (workspace.build("logs", "railway")["missing"], Graph(workspace).names("Source")) == ([], ["../logs/b.csv"])
    Path("logs/b.csv").unlink()
    assert workspace.build(write_log("logs/c.csv", OTHER_ROWS).parent, "railway")["missing"] == ["../logs/b.csv"]
    assert workspace.remove("../logs/b.csv")["counts"]["Record"] == 2


def test_our_own_exports_and_reports_are_not_loaded(workspace):
    before = exported(built(workspace.folder, write_log("a.csv")))
    workspace.report()
    for format_ in ("jsonl", "csv", "xlsx", "neo4j-import"):
        workspace.export(format=format_)
    assert exported(built(workspace.folder, ".")) == before


def test_a_workspace_moves_with_its_files():
    before = exported(built("here/w", write_log("here/logs/a.csv")))
    Path("here").rename("there")
    workspace = Workspace("there/w")
    assert workspace.build("there", "railway")["files"][0]["status"] == "unchanged"
    assert exported(workspace) == before
    assert workspace.remove("there/logs")["removed"] == ["../logs/a.csv"]


def test_a_newer_format_is_refused_by_name(workspace):
    workspace.build(write_log("a.csv"), "railway")
    with sqlite3.connect(workspace.folder / "workspace.sqlite") as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(KgError, match="format 99"):
        workspace.status()


def test_a_reader_sees_the_last_finished_state_during_a_build(monkeypatch):
    monkeypatch.setattr(building, "CHUNK_BYTES", 2000)
    before, seen = exported(built("w", write_log("a.csv"))), []
    writer = Workspace("w", progress=lambda *_: seen.append(exported(Workspace("w"))))
    writer.build(write_log("b.csv", many_rows(60)), "railway", workers=1)
    assert len(seen) > 2
    assert set(seen) == {before}


def test_two_builds_at_once_both_finish(kg):
    files = [write_log("a.csv", many_rows(400)), write_log("b.csv", many_rows(300))]
    threads = [threading.Thread(target=kg, args=("build", file, "--pack", "railway")) for file in files]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert exported(Workspace()) == exported(built("fresh", files))


def test_a_kill_in_mid_build_leaves_the_last_finished_state(workspace):
    files = [write_log("a.csv"), write_log("b.csv", many_rows(3000))]
    script = """
import os, kg_builder
def die(name, fraction):
    if name == "b.csv" and fraction > 0.5: os._exit(9)
kg_builder.Workspace(progress=die).build(["a.csv", "b.csv"], "railway", workers=1)"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    assert exported(workspace) == exported(built("first", files[0]))
    assert exported(built(workspace.folder, files)) == exported(built("fresh", files))
