import pytest

import kg_builder
from kg_builder import KgError
from tests.extractors.training.tiny import EXAMPLES, save_encoder
from tests.helpers import example, write_labels


def test_the_error_page_shows_each_mistake_in_its_text_as_text(kg, tmp_path):
    labels = write_labels("a.jsonl", [example("{P|7号道岔}{C|反位无表示}，{M|<img src=x>}")])
    scores = kg("evaluate", labels, "--pack", "railway", "--errors", "out/errors.html", "--json")
    assert (scores["by_label"]["Position"]["f1"], scores["recall"]) == (1, 0.3333)
    page = (tmp_path / "out" / "errors.html").read_text(encoding="utf-8")
    assert "Wrong label 类型错误 · Cause · 1" in page
    assert "<mark>反位无表示<small>Phenomenon</small></mark>" in page
    assert ("&lt;img src=x&gt;" in page, "<img" in page) == (True, False)
    assert "holds labels" in kg("evaluate", labels, "--pack", "railway", "--errors", labels, code=2).stderr


def test_compare_prints_a_row_for_each_setting_and_reuses_finished_runs(kg, tmp_path):
    labels, encoder = write_labels("a.jsonl", EXAMPLES), save_encoder(tmp_path / "encoder")
    settings = ["hmm", "feature-crf", "encoder=characters head=gru", "rbcmc, hidden=16", "quick rounds=2"]
    common = {"seeds": 2, "encoder": encoder, "learning_rate": 0.005, "epochs": 10}
    result = kg_builder.compare(labels, settings, **common)
    assert [(row["setting"], row["seeds"]) for row in result["rows"]] == list(
        zip(settings, [1, 1, 2, 2, 2], strict=True)
    )
    assert (result["records"], result["test_records"]) == (116, 28)
    assert all(row["f1"]["mean"] > 0.7 and row["characters_a_second"]["mean"] > 0 for row in result["rows"])
    assert [row["f1"]["deviation"] is None for row in result["rows"]] == [True, True, False, False, False]

    kept = {path: path.stat().st_mtime_ns for path in (tmp_path / "kg-compare").iterdir()}
    options = [word for name, value in common.items() for word in (f"--{name.replace('_', '-')}", value)]
    table = kg("compare", labels, *(word for setting in settings for word in ("-s", setting)), *options).stdout
    assert (table.count("±"), "characters/s" in table) == (3 * 4 + 1, True)
    assert {path: path.stat().st_mtime_ns for path in (tmp_path / "kg-compare").iterdir()} == kept


def test_compare_checks_every_setting_before_it_trains(tmp_path):
    with pytest.raises(KgError, match=r"'head=cnn': head: .*bilstm-cnn"):
        kg_builder.compare(write_labels("a.jsonl", EXAMPLES), ["hmm", "head=cnn"])
    assert not (tmp_path / "kg-compare").exists()


def test_a_run_that_learns_nothing_is_named_and_the_other_rows_stand():
    result = kg_builder.compare(write_labels("a.jsonl", EXAMPLES), ["quick rounds=1 learning-rate=1e4", "hmm"], seeds=1)
    assert [row["setting"] for row in result["rows"]] == ["hmm"]
    assert "Lower --learning-rate" in result["failures"][0]["reason"]
