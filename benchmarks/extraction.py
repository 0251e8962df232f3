"""`kg extract` beside spaCy and the teacher."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import spacy_peer
from benchmarks.measure import kg, row, run, table
from benchmarks.records import corpus, texts

CHARACTERS = 1_000_000
TEACHER_CHARACTERS = 8_000
REPEATS = 3


def measure(scratch: Path, teacher: Path | None) -> None:
    lines = texts()
    whole = write_lines(scratch / "whole.txt", lines, CHARACTERS)
    spacy_peer.train(corpus()[::4], scratch / "spacy")
    one, two = (
        min(kg("extract", whole[0], "--pack", "railway", cores=n).seconds for _ in range(REPEATS)) for n in (1, 2)
    )
    peer = run("-m", "benchmarks.spacy_peer", scratch / "spacy", whole[0], cores=1).seconds

    table(f"Extraction of {whole[1]:,} characters", "", "Seconds", "Characters a second", "")
    row("`kg extract`, one core", f"{one:.1f}", f"{whole[1] / one:,.0f}", "")
    row("`kg extract`, two cores", f"{two:.1f}", f"{whole[1] / two:,.0f}", f"{one / two:.2f}x one core")
    row("spaCy, one core", f"{peer:.1f}", f"{whole[1] / peer:,.0f}", f"one core is {peer / one:.1f}x this")
    if teacher:
        rate = teacher_rate(scratch, lines, teacher)
        row("Teacher, one core, on a sample", "", f"{rate:,.0f}", f"one core is {whole[1] / one / rate:.0f}x this")


def teacher_rate(scratch: Path, lines: Iterator[str], teacher: Path) -> float:
    """Loading torch and the weights would swamp a sample, so it is timed apart and left out."""
    tiny, sample = (write_lines(scratch / f"{size}.txt", lines, size) for size in (1, TEACHER_CHARACTERS))
    loaded, done = (kg("extract", path, "--model", teacher, cores=1).cpu_seconds for path, _ in (tiny, sample))
    return (sample[1] - tiny[1]) / (done - loaded)


def write_lines(path: Path, lines: Iterator[str], characters: int) -> tuple[Path, int]:
    written = 0
    with path.open("w", encoding="utf-8") as file:
        while written < characters:
            written += file.write(next(lines) + "\n") - 1
    return path, written
