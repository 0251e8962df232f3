import csv
import json
import os
import re
from itertools import product
from pathlib import Path

from extractors.examples import assemble
from extractors.labels import writing
from graph.records import Example, Mention, Passage

SHARED_DATA = Path(os.environ.get("KG_DATA") or Path(__file__).parents[2] / "shared" / "data")
LABELS = {"P": "Position", "S": "Phenomenon", "C": "Cause", "M": "Measure", "O": "Outcome"}
HEADER = ["日期", "车站", "故障现象", "原因分析", "处理方法"]
ROWS = [
    ["2024-05-01", "青岚站", "7号道岔反位无表示", "表示缺口偏移", "调整缺口后恢复正常"],
    ["2024-05-13", "白鹭湾站", "3DG红光带", "轨端绝缘破损", "更换绝缘后红光带消失"],
    ["2024-05-20", "青岚站", "5/7号道岔定位无表示", "", "来回扳动后恢复正常"],
]
OTHER_ROWS = [
    ["2024-06-02", "青岚", "7#道岔反位失表", "自动开闭器接点接触不良", "更换接点组，试验良好"],
    ["2024-06-09", "望川站", "联锁机死机", "电源板故障", "更换电源板后恢复正常"],
]


def marked(markup):
    """`{P|7号道岔}{S|无表示}` as plain text and its mentions."""
    text, mentions = "", []
    for before, letter, inside in re.findall(r"([^{]*)(?:\{(\w)\|([^}]*)\})?", markup):
        text += before
        if letter:
            mentions.append(Mention(len(text), len(text) + len(inside), LABELS[letter]))
            text += inside
    return text, mentions


def write_labels(name, examples):
    writing.write_labels(Path(name), examples)
    return Path(name)


def example(markup):
    text, mentions = marked(markup)
    return Example(Passage(text), mentions)


def work_order(machine, part, state, other, other_state):
    """Two faults, the second with a part inside its machine's name, and relations in both directions."""
    text = f"{machine}的{part}{state}，另见{other_state}的{other}"
    second = text.rindex(other)
    spans = {
        "machine": (0, len(machine), "设备"),
        "part": (len(machine) + 1, len(machine) + 1 + len(part), "设备"),
        "state": (text.index("，") - len(state), text.index("，"), "fault-state"),
        "other_state": (second - 1 - len(other_state), second - 1, "fault-state"),
        "other": (second, len(text), "设备"),
        "kind": (len(text) - 1, len(text), "设备"),
    }
    relations = [("machine", "part", "hasPart"), ("part", "state", "故障"), ("other", "other_state", "故障")]
    relations.append(("other", "kind", "isA"))
    return assemble(Passage(text), {key: Mention(*s) for key, s in spans.items()}, [(*r, 1.0) for r in relations])


STATES = ["漏油", "异响", "卡滞", "过热"]
WORK_ORDERS = [
    work_order(*words)
    for words in product(["挖掘机", "装载车"], ["油缸", "轴承", "皮带"], STATES, ["水泵", "液压泵", "球阀"], STATES[:2])
]


def write(name, text, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def write_log(name, rows=ROWS, header=HEADER, encoding="utf-8", **dialect):
    path = write(name, "")
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows([header, *rows])
    return path


def many_rows(count):
    return [
        [f"2024-05-{1 + n % 28:02}", "青岚站", f"{n}号道岔反位无表示", "表示缺口偏移", "调整缺口后恢复正常"]
        for n in range(count)
    ]


def exported(workspace):
    return b"".join(workspace.export_lines())


class Graph:
    def __init__(self, workspace):
        items = [json.loads(line) for line in workspace.export_lines()]
        self.nodes = {item["id"]: item for item in items if "labels" in item}
        self.edges = [item for item in items if "type" in item]

    def all(self, label):
        return [node["properties"] for node in self.nodes.values() if label in node["labels"]]

    def names(self, label):
        return sorted(node["name"] for node in self.all(label))

    def targets(self, node, type_):
        edges = (edge for edge in self.edges if edge["from"] == node["id"] and edge["type"] == type_)
        return [self.nodes[edge["to"]]["properties"] for edge in edges]
