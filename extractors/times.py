"""Dates, times of day and durations, as Chinese logs write them. Every function takes folded text."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple, Self

from graph.folding import in_digits

YEAR_FIRST = re.compile(r"(?<!\d)((?:19|20)\d\d|\d\d(?=年))\s*[年./\-_]\s*(\d\d?)\s*[月./\-_]\s*(\d\d?)(?!\d)")
RUN_TOGETHER = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[ T]?(\d\d)(\d\d)(?:\d\d)?)?(?![\d.])")
YEAR_LAST = re.compile(r"(\d\d?)[./-](\d\d?)[./-](\d{4}|\d\d?)(?![\d./-])")
NO_YEAR = re.compile(r"(\d\d?)\s*[月./-]\s*(\d\d?)(?![\d./-])")
EXCEL_SERIAL = re.compile(r"[2-6]\d{4}(?:\.\d+)?")
MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()  # noqa: SIM905
MONTH_NAME = re.compile(rf"(?:(\d\d?)[ -])?({'|'.join(MONTHS)})[A-Z]*\.?[ -](?(1)|(\d\d?),? )(\d{{4}}|\d\d)(?!\d)")
CLOCK = re.compile(
    r"(?:(下午|晚上?|PM|中午(?=\s*0?[12]\D))|上午|凌晨|早上?|中午)?\s*(?<!\d)([01]?\d|2[0-3])\s*(?::([0-5]\d)|[时点](?:([0-5]?\d))?)(?::\d\d)?\s*(PM|AM)?"
)
CHINESE_NUMERALS = re.compile("[〇○零一二两三四五六七八九十百]+(?=[年月日号天个时点分秒小]|$)")
MOMENT = re.compile(r"\d{4}[年./-]\d\d?[月./-]\d\d?[日号]?(?:[ T]*\d\d?(?::\d\d(?::\d\d)?|[时点](?:\d\d?分)?))?")
DURATION_PART = re.compile(
    r"(\d+(?:\.\d+)?)\s*(个半|个)?(天|小时|时|H(?:OURS?)?|分钟?|M(?:INUTES?|INS?)?|秒钟?|S(?:ECONDS?|ECS?)?|['′\"″])\s*"
)
DURATION = re.compile(rf"[^\d半]*((?:{DURATION_PART.pattern})+)(?P<rest>半|\d\d?)?[^\d半]*")
DURATION_CLOCK = re.compile(r"(\d+):([0-5]\d):([0-5]\d)")
NUMBER = re.compile(r"\d+(?:\.\d+)?|\d{1,3}(?:,\d{3})+(?:\.\d+)?")
SECONDS = {"天": 86400} | dict.fromkeys("小时H", 3600) | dict.fromkeys("分M'′", 60) | dict.fromkeys('秒S"″', 1)
NO_DELAY = re.compile("[无未没]有?(?:晚点|延误|延时|影响)|正点")
LONGEST_DURATION = 366 * 86400
LOST_ZERO = re.compile(r"\d\d?\.[123]")
KEPT_ZERO = re.compile(r"\d\d?\.[123]0")


class DateHints(NamedTuple):
    """What the rest of a table shows about its dates."""

    year: int | None = None
    day_first: bool | None = None
    keeps_zeros: bool = False
    """Excel stores 5.10 as the number 5.1, unless the column is text."""
    month: int | None = None
    """The one month that the title names. January's report may begin in December, and December's end in January."""

    @classmethod
    def of(cls, cells: Iterable[str]) -> Self:
        unclear = [cell for cell in cells if not cell[:3].isdigit()]
        orders = {_shows_day_first(cell) for cell in unclear} - {None}
        return cls(None, orders.pop() if len(orders) == 1 else None, any(map(KEPT_ZERO.fullmatch, unclear)))


NO_HINTS = DateHints()


def read_date(text: str, hints: DateHints = NO_HINTS) -> dict[str, str]:
    """`date` and `time`, either of which may be absent. Raises ValueError, with the reason, rather than guess."""
    if not text.isascii():
        text = CHINESE_NUMERALS.sub(in_digits, text)
    if match := YEAR_FIRST.search(text):
        parts = int(match[1]), int(match[2]), int(match[3])
    elif match := RUN_TOGETHER.match(text):
        parts = int(match[1]), int(match[2]), int(match[3])
        if match[4]:
            return _day(*parts) | _clock(f"{match[4]}:{match[5]}")
    elif match := YEAR_LAST.match(text):
        parts = _year_last(match, hints.year, hints.day_first)
    elif match := MONTH_NAME.search(text):
        parts = int(match[4]), MONTHS.index(match[2]) + 1, int(match[1] or match[3])
    elif EXCEL_SERIAL.fullmatch(text):
        days, minutes = divmod(round(float(text) * 86400) // 60, 1440)
        clock = _clock(f"{minutes // 60}:{minutes % 60:02}") if minutes else {}
        return {"date": (date(1899, 12, 30) + timedelta(days)).isoformat()} | clock
    elif match := NO_YEAR.match(text):
        if hints.year is None:
            raise ValueError("has no year; add it, or put the year in the title or sheet name")
        if LOST_ZERO.fullmatch(text) and not hints.keeps_zeros:
            raise ValueError(f"could also be {text}0, whose zero Excel drops; write it as {match[1]}月{match[2]}日")
        parts = (
            hints.year + {(1, 12): -1, (12, 1): 1}.get((hints.month or 0, int(match[1])), 0),
            int(match[1]),
            int(match[2]),
        )
    elif CLOCK.match(text):
        return _clock(text)
    else:
        raise ValueError("is not a date")
    return _day(*parts) | _clock(text[match.end() :])


def _shows_day_first(text: str) -> bool | None:
    """What a date such as 25/01/2024 proves about its column's order."""
    match = YEAR_LAST.match(text)
    if match is None or len(match[3]) < 4 or (int(match[1]) > 12) == (int(match[2]) > 12):
        return None
    return int(match[1]) > 12


def read_duration(text: str, unit: int | None = None) -> int:
    """Seconds. `unit` is the seconds that a bare number stands for."""
    text = CHINESE_NUMERALS.sub(in_digits, text)
    text = re.sub("(?<!个)半个?小时", "30分", text)
    if NO_DELAY.fullmatch(text):
        return 0
    if NUMBER.fullmatch(text):
        seconds = float(text.replace(",", ""))
        if unit is None and seconds:
            raise ValueError("has no unit; add (分) or (秒) to the header, or to the role given with --column")
        seconds *= unit or 0
    elif match := DURATION_CLOCK.fullmatch(text):
        if unit in (1, 60) and int(match[1]) and match[3] == "00":
            raise ValueError("may be minutes and seconds that Excel took for hours and minutes; write it as 2分30秒")
        seconds = int(match[1]) * 3600 + int(match[2]) * 60 + int(match[3])
    else:
        match = DURATION.fullmatch(text)
        parts = DURATION_PART.findall(match[1]) if match else []
        units = [SECONDS[word[0]] for _, _, word in parts]
        if not match or units != sorted(set(units), reverse=True) or (match["rest"] and units[-1] not in (60, 3600)):
            raise ValueError("is not one duration, such as 12分 or 1时05分")
        seconds = sum((float(number) + 0.5 * (half == "个半")) * SECONDS[word[0]] for number, half, word in parts)
        # 1分30 and 1小时半 leave out the next smaller unit.
        seconds += units[-1] / 60 * (30 if match["rest"] == "半" else int(match["rest"] or 0))
    if seconds > LONGEST_DURATION:
        raise ValueError("is longer than a year")
    return round(seconds)


def unit_in(header: str) -> int | None:
    match = re.search(r"(小时|分钟?|秒|(?<![A-Z])(?:H|HOURS?|MINS?|MINUTES?|S|SECS?|SECONDS?))[数)\]】\s]*$", header)
    # 时分 is the railway's word for a length of time, and names no unit.
    return SECONDS[match[1][0]] if match and not header.endswith("时分") else None


def _year_last(match: re.Match[str], year: int | None, day_first: bool | None) -> tuple[int, int, int]:
    first, second, last = (int(part) for part in match.groups())
    if len(match[3]) < 4:
        if year is not None and first == year % 100:
            return year, second, last
        raise ValueError("has a two-digit year, so its order is unclear; write it in full or put the year in the title")
    if day_first is None and first != second and max(first, second) <= 12:
        raise ValueError("could be day first or month first; write the year first")
    return (last, second, first) if first > 12 or (day_first and second <= 12) else (last, first, second)


def _day(year: int, month: int, day: int) -> dict[str, str]:
    try:
        return {"date": date(year + 2000 if year < 100 else year, month, day).isoformat()}
    except ValueError:
        raise ValueError("is not a day of the calendar") from None


def _clock(text: str) -> dict[str, str]:
    match = CLOCK.search(text)
    if match is None:
        return {}
    hour = int(match[2])
    if match[1] or match[5]:
        hour = hour % 12 + (0 if match[5] == "AM" else 12)
    return {"time": f"{hour:02}:{int(match[3] or match[4] or 0):02}"}
