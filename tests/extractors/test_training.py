import json
import random
import shutil
from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import BertConfig, BertModel, BertTokenizer

import kg_builder
from extractors.labels import read_labels
from extractors.tagger import WINDOW
from extractors.tags import TagScheme
from extractors.training.augmentation import Rewriter, fitting_windows
from extractors.training.encoders import CharacterEncoder
from extractors.training.network import Network
from extractors.training.settings import PRESETS
from graph.records import Example, Passage
from kg_builder import KgError
from tests.helpers import marked, write

# CRH380A2 is one WordPiece, and its two halves are two mentions.
MARKED = [
    f"{{C|{train}}}{{P|{car}车}}{part}{{S|{symptom}}}，{{M|{measure}}}"
    for train, car, part, symptom, measure in product(
        ["CRH380A", "CRH2A"], "1234", ["受电弓", "车门"], ["故障", "异响", "卡滞"], ["更换", "复位", "切除"]
    )
]
QUICK = {"preset": "rbcmc", "epochs": 12, "learning_rate": 3e-3, "augment": 1, "rounds": 4}


def write_labels(path, markups):
    lines = ({"text": text, "mentions": [m._asdict() for m in mentions]} for text, mentions in map(marked, markups))
    return write(path, "\n".join(map(json.dumps, lines)))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set("".join(MARKED).lower() + ","))]
    BertTokenizer(vocab={token: n for n, token in enumerate(tokens)}).save_pretrained(folder / "encoder")
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(tokens), **shape)).save_pretrained(folder / "encoder")
    write_labels(folder / "labels.jsonl", MARKED)
    write(folder / "more.txt", "CRH2A3车车门异响，更换\nCRH380A1车受电弓卡滞")
    return folder


def train(home, out, **options):
    given = QUICK | {"encoder": str(home / "encoder"), "unlabelled": home / "more.txt"} | options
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


def test_the_card_gives_the_command_the_data_and_the_scores(home, trained):
    card = json.loads((home / "model" / "model.json").read_text(encoding="utf-8"))["card"]
    assert "--preset rbcmc" in card["command"]
    assert card["data"]["training_records"] + card["data"]["dev_records"] == len(MARKED)
    assert card["scores"]["dev"]["f1"] > 0.9


@pytest.mark.parametrize("stage", ["Training the teacher", "Distilling"])
def test_an_interrupted_run_resumes_to_the_same_model(home, trained, tmp_path, stage):
    def interrupt(task, fraction):
        if task == stage and fraction > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(home, "model", progress=interrupt)
    steps = []
    train(home, "model", progress=lambda task, fraction: steps.append((task, fraction)))

    assert min(fraction for task, fraction in steps if task == stage) >= 0.5
    assert (tmp_path / "model" / "network.onnx").read_bytes() == (home / "model" / "network.onnx").read_bytes()


def test_a_collapsed_model_is_not_saved(home, tmp_path):
    labels = write_labels("thirty.jsonl", MARKED[:30])
    with pytest.raises(KgError, match=r"learned nothing|diverged"):
        kg_builder.train(labels, "model", encoder=str(home / "encoder"), learning_rate=1e4, epochs=3)
    assert not list(tmp_path.glob("model*/model.json"))


def test_training_refuses_a_missing_encoder_and_a_folder_in_use(home, tmp_path):
    with pytest.raises(KgError, match=r"--encoder.*HF_ENDPOINT"):
        train(home, "model", encoder=str(tmp_path / "nothing"))
    with pytest.raises(KgError, match="not a model folder"):
        train(home, write("papers/thesis.txt", "…").parent)


def test_padding_does_not_reach_real_characters_in_the_published_head():
    torch.manual_seed(0)
    network = Network(PRESETS["rbcmc"].teacher, CharacterEncoder(torch.randn(20, 16), 1), TagScheme(["a"])).eval()
    ids, roles = torch.randint(20, (2, 9)), torch.zeros(2, dtype=torch.long)
    alone = network(ids[1:, :4], torch.tensor([4]), roles[1:])
    assert torch.allclose(network(ids, torch.tensor([9, 4]), roles)[1, :4], alone[0], atol=1e-5)


@given(st.lists(st.sampled_from(["巡" * 37, "，", "{P|7号道岔}", "{C|" + "长" * 90 + "}"]), min_size=1, max_size=40))
def test_windows_lose_no_text_and_cut_no_mention(parts):
    text, mentions = marked("".join(parts))
    windows = list(fitting_windows(Example(Passage(text), mentions)))
    assert "".join(window.passage.text for window in windows) == text
    assert all(0 < len(window.passage.text) <= WINDOW for window in windows)
    assert [w.passage.text[m.start : m.end] for w in windows for m in w.mentions] == [
        text[m.start : m.end] for m in mentions
    ]


def test_rewritten_text_keeps_valid_labels(pack):
    examples = read_labels([pack.folder / "corpus" / "test"])
    copies = list(Rewriter(examples, ["text"]).copy(random.Random(0)))
    assert len({copy.passage.text for copy in copies} - {e.passage.text for e in examples}) > len(examples) / 2
    assert all(0 <= m.start < m.end <= len(copy.passage.text) for copy in copies for m in copy.mentions)
