import json
import shutil

import pytest

import kg_builder
from extractors.training import loop
from kg_builder import KgError
from tests.extractors.training.tiny import EXAMPLES
from tests.helpers import WORK_ORDERS, write, write_labels

SMALL = {"preset": "rbcmc", "epochs": 6, "learning_rate": 3e-3, "augment": 1, "rounds": 3}


def train(home, out, **options):
    given = SMALL | {"encoder": home / "encoder", "unlabelled": home / "more.txt"} | options
    return kg_builder.train(home / "labels.jsonl", out, **given)


@pytest.fixture(scope="module")
def trained(home):
    return train(home, home / "model")


@pytest.mark.parametrize("kind", ["model", "teacher"])
def test_both_models_learn_and_work_from_a_moved_folder(home, trained, tmp_path, kind):
    moved = shutil.copytree(trained[kind], tmp_path / "moved", ignore=shutil.ignore_patterns("checkpoints"))
    assert kg_builder.evaluate(home / "labels.jsonl", moved)["f1"] > 0.95
    (line,) = kg_builder.extract(write("one.txt", "CRH380A2车受电弓故障，更换"), model=moved)
    assert [mention["text"] for mention in line["mentions"]] == ["CRH380A", "2车", "故障", "更换"]
    assert {path.suffix for path in moved.iterdir()} <= {".json", ".onnx", ".safetensors"}


def test_a_teacher_of_format_1_still_opens(home, trained, tmp_path):
    path = shutil.copytree(trained["teacher"], tmp_path / "old") / "model.json"
    now = json.loads(path.read_text(encoding="utf-8"))
    kept = [
        "encoder",
        "width",
        "dilations",
        "lstm_layers",
        "hidden",
        "parallel_cnn",
        "attention_heads",
        "crf",
        "dropout",
    ]
    old = {key: now[key] for key in ("task", "kind", "labels", "roles", "card")} | {"format": 1, "temperature": 1.0}
    write(path, json.dumps(old | {"architecture": {key: now["architecture"][key] for key in kept}}))
    assert kg_builder.evaluate(home / "labels.jsonl", path.parent)["f1"] > 0.95


def test_the_card_gives_the_command_the_data_and_the_scores(home, trained):
    card = json.loads((home / "model" / "model.json").read_text(encoding="utf-8"))["card"]
    assert "--preset rbcmc" in card["command"]
    assert card["data"]["training_records"] + card["data"]["dev_records"] == len(EXAMPLES)
    assert card["scores"]["dev"]["f1"] > 0.9


@pytest.mark.parametrize("stage", ["Training the teacher", "Distilling"])
def test_a_run_stopped_in_mid_epoch_resumes_to_the_same_model(home, trained, tmp_path, monkeypatch, stage):
    def interrupt(task, fraction):
        if task == stage and fraction > 0.5:
            monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        if task == stage and fraction > 0.56:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(home, "model", progress=interrupt)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 120)
    steps = []
    train(home, "model", progress=lambda task, fraction: steps.append((task, fraction)))

    assert min(fraction for task, fraction in steps if task == stage) > 0.56
    assert (tmp_path / "model" / "network.onnx").read_bytes() == (home / "model" / "network.onnx").read_bytes()


def test_relations_and_nested_mentions_reach_teacher_and_compact_model(home):
    labels = write_labels("orders.jsonl", WORK_ORDERS)
    result = kg_builder.train(labels, "model", encoder=home / "encoder", learning_rate=3e-3, augment=2, rounds=4)
    for kind in ("teacher", "model"):
        scores = kg_builder.evaluate(labels, result[kind])
        assert min(scores["f1"], scores["relations"]["macro"]["f1"]) > 0.9, kind


def test_a_collapsed_model_is_not_saved(home, tmp_path):
    labels = write_labels("thirty.jsonl", EXAMPLES[:30])
    for options in ({"encoder": home / "encoder", "epochs": 3}, {"quick": True}):
        with pytest.raises(KgError, match=r"learned nothing|diverged"):
            kg_builder.train(labels, "model", learning_rate=1e4, **options)
    assert not list(tmp_path.glob("model*/model.json"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoder": "./nothing"}, r"--encoder.*local folder.*HF_ENDPOINT"),
        ({"head": "transformer", "epochs": 0}, r"epochs: .*\nhead: .*bigru"),
        ({"heads": "gru"}, "no such setting"),
        ({"preset": "bert"}, "roberta-bigru-crf"),
        ({"quick": True}, "--quick trains no teacher"),
        ({"attention": 7}, "does not divide"),
        ({"encoder": "characters", "lora": 4}, "Character embeddings go with no"),
    ],
)
def test_bad_settings_are_refused(home, options, message):
    with pytest.raises(KgError, match=message):
        train(home, "model", **options)


def test_training_overwrites_no_other_folder(home, trained):
    for folder in (write("papers/thesis.txt", "…").parent, trained["teacher"]):
        with pytest.raises(KgError, match="not a compact tagger's folder"):
            train(home, folder)
    with pytest.raises(KgError, match="training starts from"):
        train(home, trained["model"], start=trained["model"])
