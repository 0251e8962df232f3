"""An architecture's traceability report, as xlsx."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from graph.exports.spreadsheets import add_table, workbook
from kg_builder.domains.architecture.model import Architecture, names_of
from kg_builder.domains.architecture.questions import gaps
from kg_builder.matrix import Entry, add_matrix

GAPS = {
    "unallocated_functions": "未分配的功能 Function allocated to nothing",
    "functions_without_flows": "无数据流的功能 Function in no flow",
    "unused_logical_elements": "未使用的逻辑对象 Logical element that nothing uses",
    "unused_physical_elements": "未使用的物理对象 Physical element that nothing uses",
}
STATUSES = {"declared": "已声明 Declared", "confirmed": "已确认 Confirmed", "proposed": "建议 Proposed"}
KINDS = {"exchange": "交互", "allocation": "分配"}


def write_report(architecture: Architecture, path: Path) -> dict[str, Any]:
    found, types = gaps(architecture), architecture.pack.file.types
    tables: dict[str, list[Entry]] = defaultdict(list)
    views = {}
    for source, target, kind, status, score, reason, _ in architecture.mappings:
        title = f"{types[source.view].zh or source.view}-{types[target.view].zh or target.view} {KINDS[kind]}"
        tables[title].append(Entry(source.name, target.name, status, score, reason))
        views[title] = source.view
    counts = {title: Counter(entry.status for entry in entries) for title, entries in sorted(tables.items())}
    with workbook(path) as book:
        rows = [[title, *(own[status] for status in STATUSES)] for title, own in counts.items()]
        summary = add_table(book, "汇总 Summary", ["映射 Mappings", *STATUSES.values()], rows, [30, 18, 18, 18])
        if rows:
            chart = book.add_chart({"type": "bar", "subtype": "stacked"})
            for column in range(1, 1 + len(STATUSES)):
                cells = {
                    "categories": [summary.name, 1, 0, len(rows), 0],
                    "values": [summary.name, 1, column, len(rows), column],
                }
                chart.add_series(cells | {"name": [summary.name, 0, column]})
            chart.set_y_axis({"reverse": True})
            summary.insert_chart(len(rows) + 2, 0, chart, {"x_scale": 1.3})
        lacking = (
            [
                GAPS[kind],
                gap["name"],
                gap["source"],
                gap["where"],
                *(gap["proposed"][0].values() if gap["proposed"] else ()),
            ]
            for kind, own in found["gaps"].items()
            for gap in own
        )
        header = ["缺口 Gap", "名称 Name", "文件 File", "位置 Row", "建议 Proposed", "得分 Score", "理由 Reason"]
        add_table(book, "缺口 Gaps", header, lacking, [48, 30, 30, 12, 30, 10, 70])
        for title in counts:
            add_matrix(book, title, [element.name for element in architecture.of_view(views[title])], tables[title])
        mappings = (
            [m.source.name, m.target.name, m.kind, m.status, m.score, m.reason, *(m.place or {}).values()]
            for m in architecture.mappings
        )
        header = ["从 From", "到 To", "类型 Kind", "状态 Status", "得分 Score", "理由 Reason", "文件 File", "位置 Row"]
        add_table(book, "映射 Mappings", header, mappings, [30, 30, 12, 12, 10, 70, 30, 12])
        flows = (
            [*("\n".join(own) for own in names_of(f).values()), f.scenario, *f.place.values()]
            for f in architecture.flows
        )
        header = ["数据流 Flow", "发送方 From", "接收方 To", "涉及 Involves", "场景 Scenario", "文件 File", "位置 Row"]
        add_table(book, "数据流 Flows", header, flows, [30, 30, 30, 30, 20, 30, 12])
    return found | {
        "flows": len(architecture.flows),
        "mappings": dict(Counter(m.status for m in architecture.mappings)),
    }
