import openpyxl
import pytest

from kg_builder import KgError, link, map_elements
from kg_builder.readers.links import read_links
from kg_builder.readers.names import read_names
from tests.helpers import write

TERMS = ["中国农业发展银行", "中国农业银行", "1号道岔", "路侧设备", "表示缺口偏移"]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("t.txt", "\r\n\r\n".join(TERMS), "utf-16"),
        ("t.csv", "\n".join(TERMS), "gb18030"),
        (
            "t.csv",
            "\n".join(["术语表（2024）", "序号;名称", *(f"{n};{term}" for n, term in enumerate(TERMS))]),
            "utf-8-sig",
        ),
        ("t.tsv", "\n".join(f"00.0{n}x1\t{term}" for n, term in enumerate(TERMS)), "utf-8"),
        ("t.jsonl", "\n".join(f'{{"name": "{term}"}}' for term in TERMS), "utf-8"),
    ],
)
def test_a_list_reads_alike_however_it_is_saved(name, text, encoding):
    assert [item.name for item in read_names([write(name, text, encoding)], [])] == TERMS


def test_two_unknown_columns_need_a_choice():
    path = write("t.csv", "甲栏,乙栏\n道岔,信号机\n计轴,电源屏\n")
    with pytest.raises(KgError, match=r"甲栏, 乙栏.*--to-column HEADER"):
        read_names([path], [], are_terms=True)
    assert [item.name for item in read_names([path], [], "乙栏")] == ["信号机", "电源屏"]


def test_link_answers_each_name_or_says_no_match(kg):
    write("names.txt", "农发行\n7号道岔\n表示缺口发生偏移\n榴莲\n农发行\n")
    rows = kg("link", "names.txt", "--to", write("terms.txt", "\n".join(TERMS)), "--top", 2, "-o", "out.xlsx", "--json")
    assert [row["linked"] for row in rows] == [TERMS[:1], [], TERMS[4:], [], TERMS[:1]]
    assert [match["right"] for match in rows[1]["matches"]][:1] == ["1号道岔"]
    assert all(len(row["matches"]) == 2 for row in rows)
    assert openpyxl.load_workbook("out.xlsx").active["B2"].value == TERMS[0]


def test_a_name_s_result_does_not_depend_on_the_others():
    terms = write("terms.txt", "\n".join(TERMS))
    assert link(write("a.txt", "路边设备"), terms) == link(write("b.txt", "路边设备\n路侧单元\n农行"), terms)[:1]


def test_map_learns_from_known_links_in_either_direction_and_writes_a_matrix():
    left = write("functions.txt", "采集车速\n采集车流量\n发布诱导信息\n=1+1\n")
    right = write("devices.txt", "诱导屏\n收费亭\n微波雷达\n")
    notes = []
    known = write("known.csv", "微波雷达,采集车速\n别处,不在表中\n")
    rows = map_elements(left, right, known=known, top=1, out="m.xlsx", note=notes.append)
    assert [(row["matches"][0]["right"], row["matches"][0]["status"]) for row in rows[:3]] == [
        ("微波雷达", "known"),
        ("微波雷达", "proposed"),
        ("诱导屏", "proposed"),
    ]
    assert "采集车速" in rows[1]["matches"][0]["reason"]
    assert notes == ["1 of the 2 known links name nothing in the right list"]
    sheet = openpyxl.load_workbook("m.xlsx").active
    assert (sheet["B1"].value, sheet["B2"].value, sheet["A5"].data_type) == ("微波雷达", "●", "s")


@pytest.mark.parametrize(
    ("text", "purpose", "pairs"),
    [
        (
            "原始词\t标准词\n甲乙\t甲##乙\n丙\t\n",
            "normalising",
            [("甲乙", "甲", True), ("甲乙", "乙", True), ("丙", "", True)],
        ),
        ("甲\t乙\t1\n甲\t丙\t0\n丁\t戊\t1\n", "merging", [("甲", "乙", True), ("甲", "丙", False), ("丁", "戊", True)]),
        (
            "family,name,aliases\nx,甲,乙|丙\nx,丁,\n",
            "merging",
            [("乙", "甲", True), ("丙", "甲", True), ("甲", "丁", False)],
        ),
        ("名称1,名称2,same\n甲,乙,0\n", "merging", [("甲", "乙", False)]),
        ("功能,设备\n甲,乙、丙\n丁,无\n", "mapping", [("甲", "乙", True), ("甲", "丙", True)]),
        ("功能,数据流,设备\n甲,乙,丙\n", "mapping", [("乙", "甲", True), ("乙", "丙", True), ("甲", "丙", True)]),
        (
            "source,source_type,flow,target\n甲,function,乙,丙\n",
            "mapping",
            [("乙", "甲", True), ("乙", "丙", True), ("甲", "丙", True)],
        ),
    ],
)
def test_pairs_alias_lists_and_flow_tables(text, purpose, pairs):
    links = read_links([write("a.csv", text)], [])
    assert (links.purpose, [pair[:3] for pair in links.pairs]) == (purpose, pairs)


def test_every_bad_pair_is_named_with_its_row():
    with pytest.raises(KgError, match=r"a.csv, row 2: 'maybe'.*\n.*row 3: a name of the pair is missing"):
        read_links([write("a.csv", "left,right,same\n甲,乙,maybe\n,乙,1\n")], [])


@pytest.mark.parametrize("text", ["left,right,对吗\n甲,乙,1\n发送器,接收器,0\n", "甲,乙,1\n丙,丁,\n发送器,接收器,0\n"])
def test_a_column_of_verdicts_is_never_passed_over(text):
    with pytest.raises(KgError, match="same"):
        read_links([write("a.csv", text)], [])


@pytest.mark.parametrize(
    ("text", "names", "notes"),
    [
        ("道岔\n信号机\n设备\n轨道电路\n", ["道岔", "信号机", "设备", "轨道电路"], 0),
        ("road name\nspeed limit\n", ["speed limit"], 1),
        ("编号,名称,功能\n1,雷达,测速\n2,,发布信息\n", ["雷达"], 0),
    ],
)
def test_no_name_is_lost_or_made_up_in_silence(text, names, notes):
    said = []
    assert ([item.name for item in read_names([write("a.csv", text)], said)], len(said)) == (names, notes)
