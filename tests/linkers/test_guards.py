import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg_builder.pack import SHIPPED_LINKER
from linkers.judging import judge_names, kept_apart
from linkers.model import LinkModel

NAMES = st.text("道岔无表示更换接点1A号不上下行 .-e", min_size=1, max_size=12)


@pytest.fixture(scope="module")
def model():
    return LinkModel.load(SHIPPED_LINKER)


@pytest.mark.parametrize(
    "pair",
    [
        "1号道岔/7号道岔",
        "一工区/二工区",
        "1、2号电源屏/12号电源屏",
        "DC-24V电源/DC+24V电源",
        "有表示无电流/无表示有电流",
        "车载给地面的消息/地面给车载的消息",
        "车载->地面消息/地面->车载消息",
        "车地通信数据/地车通信数据",
        "K128+300/K128+800",
        "2023年/2024年",
        "+24V电源故障/-24V电源故障",
        "电压1.5V/电压15V",
        "Ⅰ系故障/Ⅱ系故障",
        "联锁A机死机/联锁B机死机",
        "重启ATP/重启ATO",
        "RBC通信中断/TCC通信中断",
        "上行/下行",
        "左后转向灯/左转向灯",
        "上行线红光带/红光带",
        "定位/反位",
        "定位无表示/无表示",
        "有表示/无表示",
        "故障恢复/故障未恢复",
        "制动缓解/制动无法缓解",
        "打得开/打不开",
        "发送器/接收器",
        "室内配线混线/室外配线混线",
        "电压偏高/电压偏低",
        "C3降级为C2/C2降级为C3",
        "车载至地面通信中断/地面至车载通信中断",
        "left brake worn/right brake worn",
        "pump working/pump not working",
        "door locked/door unlocked",
        "Camera A/Camera B",
        "status request/status response",
        "vehicle to roadside data/roadside to vehicle data",
    ],
)
def test_a_guard_parts_these_whatever_the_model_says(model, pair):
    one, other = map(model.wording, pair.split("/"))
    assert kept_apart(one, other)
    assert kept_apart(other, one)
    assert judge_names(model, [tuple(pair.split("/"))]) == [0]


@pytest.mark.parametrize(
    "pair", ["无表示/表示丢失", "二路电源断电/2路电源停电", "重启一次/重启", "折返失败/折返不成功"]
)
def test_no_guard_parts_these(model, pair):
    assert not kept_apart(*map(model.wording, pair.split("/")))


def test_the_shipped_linker_merges_english_only_by_its_spelling(model):
    pairs = [("Oil Pumps", "the oil_pump"), ("oil pump", "fuel pump"), ("ETCS gateway", "ETC gateway")]
    assert (judge_names(model, pairs) >= model.manifest.sure).tolist() == [True, False, False]


@given(st.lists(st.tuples(NAMES, NAMES), min_size=2, max_size=6))
def test_a_score_depends_on_its_two_names_alone(model, pairs):
    together = judge_names(model, pairs).tolist()
    assert together == [judge_names(model, [pair[::-1]])[0] for pair in pairs]
    assert all(0 <= score <= 1 for score in together)


def test_a_vector_is_the_same_in_any_batch(model):
    names = [f"{n}号{'道岔' * (n % 7)}无表示" for n in range(600)]
    assert np.array_equal(model.vectors(names)[::40], np.concatenate([model.vectors([name]) for name in names[::40]]))
