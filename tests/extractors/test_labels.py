import json

import pytest

from extractors.labels import read_labels
from extractors.scoring import score
from graph.errors import InputError
from graph.records import Example, Mention, Passage
from tests.helpers import write


def line(text, *spans):
    return json.dumps(
        {"text": text, "mentions": [dict(zip(["start", "end", "label", "text"], s, strict=False)) for s in spans]}
    )


@pytest.mark.parametrize("tags", ["B-P I-P I-P O B-S", "B-P M-P E-P O S-S"])
def test_conll_with_a_bom_crlf_and_a_space_as_the_character(tags):
    rows = "".join(f"{character} {tag}\r\n" for character, tag in zip("道 岔已卡", tags.split(), strict=True))
    examples = read_labels([write("labels.bmes", f"\ufeff{rows}\r\n\r\n{rows}")])
    assert examples == [Example(Passage("道 岔已卡"), [Mention(0, 3, "P"), Mention(4, 5, "S")])] * 2


def test_every_bad_label_is_reported_with_its_file_and_line():
    lines = [
        line("道岔卡阻", (0, 2, "P", "道岔")),
        line("道岔卡阻", (0, 1, "P", "道岔")),
        line("道岔", (0, 9, "P")),
        "{",
        line("道岔卡阻", (0, 3, "P"), (2, 4, "S")),
        '{"text": "道岔"}',
    ]
    with pytest.raises(InputError) as caught:
        read_labels([write("a.jsonl", "\n".join(lines)), write("b.txt", "道 B-P\n岔\n卡 I-S\n")])
    for expected in (
        "a.jsonl, line 2: span 0-1 is '道', not '道岔'; the end must be exclusive",
        "a.jsonl, line 3: span 0-9 is empty or outside",
        "a.jsonl, line 4: Invalid JSON",
        "a.jsonl, line 5: spans 0-3 and 2-4 overlap",
        "a.jsonl, line 6: mentions Field required",
        "b.txt, line 2: expected a character and a tag",
        "b.txt, line 3: I-S continues no S mention",
    ):
        assert expected in str(caught.value)
    assert "line 1:" not in str(caught.value)


def test_the_corpus_has_no_test_text_in_its_training_part(pack):
    train, test = ({e.passage.text for e in read_labels([pack.folder / "corpus" / part])} for part in ("train", "test"))
    assert len(train) >= 1500
    assert train.isdisjoint(test)


def test_overlap_matches_one_to_one_by_half_the_longer_span():
    gold = [[Mention(0, 4, "a"), Mention(10, 20, "a"), Mention(30, 32, "b")]]
    found = [[Mention(0, 2, "a"), Mention(2, 4, "a"), Mention(10, 14, "a"), Mention(30, 32, "b")]]
    result = score(gold, found)
    assert (result["precision"], result["recall"]) == (0.25, 0.3333)
    assert (result["overlap"]["precision"], result["overlap"]["recall"]) == (0.5, 0.6667)
    assert result["by_label"]["b"]["f1"] == 1
