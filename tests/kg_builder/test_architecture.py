import csv
from pathlib import Path

import openpyxl
import pytest

from kg_builder import KgError, Workspace
from kg_builder.pack import Pack
from tests.helpers import Graph, exported, write

SAMPLE = Pack("ats").folder / "sample"
FLOWS = """数据流,发送方,接收方
交通事件位置,路侧设备,采集交通信息
事件通报,采集交通信息,发布诱导信息
诱导信息,发布诱导信息,可变信息标志
"""
FUNCTIONS = "名称,说明\n采集交通信息,从路侧取得交通数据\n发布诱导信息,向驾驶人发布信息\n=结算费用,\n"


@pytest.fixture
def small(workspace):
    write("a/流.csv", FLOWS)
    write("a/功能清单.csv", FUNCTIONS)
    write("a/分配.csv", "功能,物理对象\n采集交通信息,路侧设备\n")
    write("a/devices.csv", "name\n费用结算平台\n")
    workspace.build("a", "ats")
    return workspace


def mappings(workspace, status):
    graph = Graph(workspace)
    edges = (e for e in graph.edges if e["type"] == "MAPS_TO" and e["properties"]["status"] == status)
    return {
        (*(graph.nodes[e[end]]["properties"]["name"] for end in ("from", "to")), e["properties"]["kind"]) for e in edges
    }


def test_a_flow_keeps_its_direction_and_maps_its_views(small):
    (flow,) = small.flows("交通事件位置")["flows"]
    assert (flow["senders"], flow["receivers"], flow["where"]) == (["路侧设备"], ["采集交通信息"], "row 2")
    assert [flow["carries"] for flow in small.flows(sender="采集交通")["flows"]] == [["事件通报"]]
    assert {m for m in mappings(small, "declared") if "路侧设备" in m} == {
        ("采集交通信息", "路侧设备", "exchange"),
        ("采集交通信息", "路侧设备", "allocation"),
        ("交通事件位置", "路侧设备", "exchange"),
    }


def test_a_sender_takes_its_view_from_a_list_whenever_that_is_loaded(small):
    other = Workspace("other")
    for name in ("流.csv", "devices.csv", "分配.csv", "功能清单.csv"):
        other.build(f"a/{name}", "ats")
    assert exported(other) == exported(small)
    small.remove(["a/功能清单.csv", "a/分配.csv"])
    assert Graph(small).names("Function") == []


def test_gaps_shrink_as_proposals_are_accepted(small):
    def names(kind):
        return [gap["name"] for gap in small.gaps()["gaps"][kind]]

    assert (names("unallocated_functions"), names("unused_physical_elements")) == (
        ["发布诱导信息", "=结算费用"],
        ["费用结算平台"],
    )
    item = next(i for i in small.review.queue(top=None)["items"] if i["names"] == ["=结算费用", "费用结算平台"])
    assert "结算" in item["reason"]
    small.review.accept(item["id"])
    assert mappings(small, "confirmed") == {("=结算费用", "费用结算平台", "allocation")}
    assert (names("unallocated_functions"), names("unused_physical_elements")) == (["发布诱导信息"], [])
    assert small.review.export("known.csv", mappings=True)["pairs"] == 1
    small.review.undo()
    small.review.reject(item["id"])
    assert ("=结算费用", "费用结算平台", "allocation") not in mappings(small, "proposed") | mappings(small, "confirmed")


def test_impact_is_one_hop_unless_asked(small):
    assert [row["name"] for row in small.impact("路侧设备")["affected"]] == ["采集交通信息", "交通事件位置"]
    last = small.impact("路侧设备", hops=3)["affected"][-1]
    assert (last["path"], last["steps"][-1]) == (
        ["路侧设备", "采集交通信息", "发布诱导信息", "可变信息标志"],
        "sends 诱导信息 to",
    )
    with pytest.raises(KgError, match="Did you mean 路侧设备"):
        small.impact("路边设备")


def test_the_report_holds_a_matrix_and_keeps_text_as_text(small, kg):
    assert "Functions allocated to nothing: 2" in kg("report", "--pack", "ats").stdout
    rows = list(openpyxl.load_workbook("ats-report.xlsx")["功能-物理对象 分配"].iter_rows())
    assert rows[1][[cell.value for cell in rows[0]].index("路侧设备")].value == "●"
    assert (rows[3][0].value, rows[3][0].data_type) == ("=结算费用", "s")


def test_sheets_give_views_and_a_list_with_none_is_named(workspace):
    book = openpyxl.Workbook()
    for title, name in (("功能", "采集交通信息"), ("Physical elements", "Roadside  Unit"), ("其他", "未知物")):
        sheet = book.create_sheet(title)
        sheet.append(["名称", "说明"])
        sheet.append([name, "说明文字"])
    book.save("a.xlsx")
    (problem,) = workspace.build("a.xlsx", "ats")["files"][0]["problems"]
    assert problem["where"] == "其他, row 2"
    assert "--column 名称=function" in problem["reason"]
    assert [(node["name"], node["description"]) for node in Graph(workspace).all("Entity")] in (
        [("采集交通信息", "说明文字"), ("Roadside Unit", "说明文字")][::step] for step in (1, -1)
    )


def test_two_listed_elements_never_merge_but_a_rewording_joins_one(workspace):
    write("a/功能.csv", "名称\n计算停车费用\n计算停车费\n核实交通事件位置\n")
    write("a/b.csv", "功能,设备\n核实交通事件的位置,中心\n")
    workspace.build("a", "ats")
    assert Graph(workspace).names("Function") == ["核实交通事件位置", "计算停车费", "计算停车费用"]


def test_the_sample_s_missing_allocations_are_mostly_proposed(workspace):
    workspace.build(SAMPLE, "ats")
    with (Path(__file__).parents[2] / "benchmarks/ats-withheld.csv").open(encoding="utf-8") as file:
        withheld = dict(list(csv.reader(file))[1:])
    found = workspace.gaps()
    assert sum(found["elements"].values()) >= 150
    gaps = found["gaps"]["unallocated_functions"]
    assert {gap["name"] for gap in gaps} == withheld.keys()
    assert sum(withheld[gap["name"]] in [own["name"] for own in gap["proposed"]] for gap in gaps) > len(gaps) / 2


def test_the_maine_flows_are_checked_only_for_their_own_views(workspace, real_data):
    assert workspace.build(real_data / "architecture/maine-flows.csv", "ats")["counts"]["Case"] == 714
    assert "unallocated_functions" in workspace.gaps()["not_checked"]
    assert {"511 Maine"} == {name for flow in workspace.flows(sender="511 maine")["flows"] for name in flow["senders"]}


def test_frame_loads(workspace, real_data):
    files = [real_data / "architecture/frame" / name for name in ("functions.csv", "data_flows.csv")]
    result = workspace.build(files, "ats")
    assert (result["counts"]["Case"], [file["problems"] for file in result["files"]]) == (2142, [[], []])
    flow = workspace.flows("fd.e-green_wave_request")["flows"][0]
    assert (flow["senders"], flow["receivers"]) == (["Emergency Vehicle Driver"], ["Manage use of Emergency Vehicle"])


def test_identical_lists_named_for_two_views_are_not_copies(workspace):
    workspace.build([write(name, "名称\n收费\n") for name in ("功能清单.csv", "设备清单.csv")], "ats")
    workspace.remove("功能清单.csv")
    assert (Graph(workspace).names("Function"), Graph(workspace).names("PhysicalElement")) == ([], ["收费"])
