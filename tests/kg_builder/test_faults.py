import openpyxl
import pytest

from kg_builder import KgError, Workspace
from tests.helpers import HEADER, write_log

LOG = [
    ["2024-04-28", "青岚站", "7号道岔反位无表示", "", "来回扳动后恢复正常", "电务", "5"],
    ["2024-05-03", "青岚站", "7号道岔反位无表示", "表示缺口偏移", "调整缺口后恢复正常", "电务", "20"],
    [
        "2024-05-04",
        "望川站",
        "7号道岔反位失表",
        "疑似表示缺口偏移",
        "重启联锁机无效，手摇道岔，调整缺口后恢复正常",
        "电务",
        "30",
    ],
    ["2024-05-09", "望川站", "12号道岔反位无表示", "接点接触不良", "更换接点组，试验良好", "电务", "10"],
    ["2024-05-10", "望川站", "3号道岔定位无表示", "二极管击穿", "更换二极管", "电务", "1"],
    ["2024-05-12", "=1+1", "3DG红光带", "轨端绝缘破损", "更换绝缘", "工务", "40"],
    ["2024-05-15", "青岚站", "DMI黑屏，故障代码27", "电源板故障", "更换电源板", "电务", ""],
    ["2024-06-01", "望川站", "ATS工作站黑屏，故障代码270", "显卡损坏", "更换显卡", "电务", ""],
    ["", "望川站", "UPS报警", "电池老化", "更换电池", "电务", ""],
]


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    workspace = Workspace(folder / "w")
    workspace.build(write_log(folder / "log.csv", LOG, [*HEADER, "责任系统", "延时(分)"]), "railway")
    return workspace


def causes(answer):
    return [(cause["name"], cause["count"]) for cause in answer["causes"]]


@pytest.mark.parametrize(
    "question",
    ["道岔反位无表示", "反位无表示", "9#道岔反位没有表示", "道岔扳到反位以后没表示了，是什么原因？", "道岔反位無表示"],
)
def test_causes_are_ranked_by_support(faults, question):
    answer = faults.diagnose(question)
    assert causes(answer) == [("表示缺口偏移", 2), ("接点接触不良", 1)]
    assert (answer["cases"], answer["without_cause"]["count"]) == (4, 1)


def test_each_cause_has_its_own_measures_and_rows(faults):
    first = faults.diagnose("道岔反位无表示")["causes"][0]
    assert [(m["name"], m["kind"], m["count"], m["failed"]) for m in first["measures"]] == [
        ("调整缺口", "repair", 2, 0),
        ("重启联锁机", "reset", 1, 1),
        ("手摇道岔", "workaround", 1, 0),
    ]
    assert (first["suspected"], [row["where"] for row in first["evidence"]]) == (1, ["row 4", "row 3"])
    for row in first["evidence"]:
        assert all(row["fields"][span["field"]][span["start"] : span["end"]] == span["text"] for span in row["spans"])


def test_a_fault_comes_back_only_on_the_same_item(faults):
    (repeat,) = faults.diagnose("道岔反位无表示")["came_back"]
    assert (repeat["place"], repeat["equipment"], repeat["days"], repeat["after"]) == (
        "青岚站",
        "7号道岔",
        5,
        ["来回扳动"],
    )


@pytest.mark.parametrize(
    ("question", "match", "cases"),
    [
        ("道岔无表示", "same", 5),
        ("道岔故障", "same", 5),
        ("道岔坏了", "same", 5),
        ("DMI黑屏", "same", 1),
        ("黑屏", "same", 2),
        ("故障代码27", "same", 1),
        ("道岔反位偶尔无表示", "near", 4),
        ("电源屏黑屏", "other equipment", 2),
        ("故障代码2", "none", 0),
        ("DMI黑屏，故障代码99", "other code", 1),
        ("3DG红光带 故障代码27", "other code", 1),
        ("道岔 故障代码27", "code only", 1),
        ("道岔反位无表示，DMI黑屏", "same", 5),
        ("计轴区段紫光带", "none", 0),
        ("今天天气真好", "none", 0),
    ],
)
def test_how_close_the_match_is_is_said(faults, question, match, cases):
    answer = faults.diagnose(question)
    assert (answer["match"], answer["cases"]) == (match, cases)


def test_an_unknown_symptom_suggests_those_that_the_equipment_has_shown(faults):
    answer = faults.diagnose("道岔异响")
    assert (answer["causes"], [(s["name"], s["count"]) for s in answer["similar"]]) == (
        [],
        [("反位无表示", 4), ("定位无表示", 1)],
    )


def test_a_cut_answer_says_what_it_leaves_out(faults):
    answer = faults.diagnose("道岔无表示", top=1, evidence=1)
    assert (answer["more_causes"], answer["causes"][0]["count"], len(answer["causes"][0]["evidence"])) == (2, 2, 1)


def test_the_monthly_analysis(faults):
    result = faults.report("railway", "2024年5月")

    def table(key):
        return [
            (row["name"], row["faults"], row["faults_month_before"], row["delay_s"] // 60, row["repeats"])
            for row in result[key]
        ]

    assert table("by_equipment_class") == [("道岔", 4, 1, 61, 1), ("轨道电路", 1, 0, 40, 0), ("车载设备", 1, 0, 0, 0)]
    assert table("by_station") == [("望川站", 3, 0, 41, 0), ("青岚站", 2, 1, 20, 1), ("=1+1", 1, 0, 40, 0)]
    assert table("by_responsible") == [("电务", 5, 1, 61, 1), ("工务", 1, 0, 40, 0)]
    assert result["undated_faults"] == 1
    book = openpyxl.load_workbook(result["path"])
    assert [cell.value for cell in book["车站 Station"][4]] == ["=1+1", 1, 0, 40, 0]
    assert book["车站 Station"]["A4"].data_type == "s"
    assert (len(book["车站 Station"]._charts), book["重复故障 Repeats"].max_row, book["故障清单 Faults"].max_row) == (
        2,
        2,
        7,
    )


@pytest.mark.parametrize(("month", "message"), [("2023-01", "2024-04-28 to 2024-06-01"), ("May", "2024-05")])
def test_a_month_without_faults_is_refused(faults, month, message):
    with pytest.raises(KgError, match=message):
        faults.report("railway", month)


def test_unnumbered_equipment_repeats_only_with_the_same_symptom_and_owner(workspace):
    texts = ["道岔无表示", "道岔卡阻", "车载ATP死机", "车载ATP死机", "UPS报警", "UPS报警"]
    rows = [[f"2024-05-0{day}", "青岚站", text] for day, text in enumerate(texts, 1)]
    workspace.build(write_log("a.csv", rows, HEADER[:3]), "railway")
    assert [case["equipment"] for case in workspace.report()["cases"] if case["repeats"]] == [["UPS"]]
