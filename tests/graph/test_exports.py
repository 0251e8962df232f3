import csv
import json
from pathlib import Path

import networkx
import openpyxl
import pytest

from graph.exports import spreadsheets
from tests.helpers import HEADER, ROWS, Graph, exported, write_log

ODD = ["=1+1", '<img src=x>`"\x07', "长" * 40_000]


@pytest.fixture
def graph(workspace):
    rows = [[*row, odd] for row, odd in zip(ROWS, ODD, strict=True)]
    workspace.build(write_log("a.csv", rows, [*HEADER, "=备`注"]), "railway")
    return Graph(workspace)


def test_jsonl_is_sorted_with_nodes_first(workspace, graph):
    lines = exported(workspace).splitlines()
    assert lines == sorted(lines)
    shapes = [list(json.loads(line)) for line in lines]
    assert shapes == [["id", "labels", "properties"]] * len(graph.nodes) + [["type", "from", "to", "properties"]] * len(
        graph.edges
    )


@pytest.mark.parametrize("format_", ["jsonl", "csv", "xlsx", "graphml", "neo4j-import"])
def test_the_same_graph_gives_the_same_bytes(workspace, graph, format_):
    def content(name):
        result = workspace.export(path := Path(name), format_)
        assert (result["nodes"], result["edges"]) == (len(graph.nodes), len(graph.edges))
        return [file.read_bytes() for file in (sorted(path.iterdir()) if path.is_dir() else [path])]

    assert content("one") == content("two")


def test_csv_holds_every_row_and_no_formula(workspace, graph):
    workspace.export("out", "csv")
    tables = {
        p.stem: list(csv.DictReader(p.read_text(encoding="utf-8-sig").splitlines())) for p in Path("out").iterdir()
    }
    assert sum(map(len, tables.values())) == len(graph.nodes) + len(graph.edges)
    assert {row["col_=备`注"] for row in tables["nodes-Record"]} == {"'=1+1", *ODD[1:]}


def test_xlsx_keeps_text_as_text_and_splits_at_excels_limits(workspace, graph, monkeypatch):
    monkeypatch.setattr(spreadsheets, "EXCEL_ROWS", 3)
    workspace.export("out.xlsx", "xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    assert [sheet.max_row for sheet in book if sheet.title.startswith("Fault")] == [3, 2]
    cells = [cell for sheet in book if sheet.title.startswith("Record") for row in sheet.iter_rows() for cell in row]
    assert [cell.data_type for cell in cells if cell.value == "=1+1"] == ["s"]
    assert sum(str(cell.value).count("长") for cell in cells) == 40_000


def test_graphml_reads_back(workspace, graph):
    workspace.export("out.graphml", "graphml")
    network = networkx.read_graphml("out.graphml")
    assert (set(network), network.number_of_edges()) == (set(graph.nodes), len(graph.edges))
    assert '<img src=x>`"␇' in networkx.get_node_attributes(network, "col_=备`注").values()
