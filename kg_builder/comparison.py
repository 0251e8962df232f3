"""`kg compare`: several settings, each over several seeds, on one split."""

import random
import re
import shlex
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

import orjson

from extractors.examples import with_short_labels
from extractors.labels.reading import read_labels
from extractors.scoring import score
from extractors.tagger import Tagger
from extractors.training.classical import CLASSICAL, Tag
from extractors.training.corpus import Corpus, enough_to_split, hold_out, prepare, unseen
from extractors.training.options import FOR_BOTH, Options
from extractors.training.settings import PRESETS, Recipe
from graph.errors import CollapseError, KgError, MissingExtraError
from graph.hashing import digest
from graph.progress import Progress, silent
from graph.records import Example
from kg_builder.pack import GENERAL_PACK, Pack
from kg_builder.paths import PathLike, Paths, as_paths

ABLATION = (
    *CLASSICAL,
    "encoder=characters",
    "head=none decoder=softmax",
    "head=none",
    *PRESETS,
)
TEST_SHARE = 0.2
DISTILLED = "distilled"


class _Setting(NamedTuple):
    name: str
    options: Options
    is_distilled: bool


def compare(
    labels: Paths,
    settings: Sequence[str] = (),
    *,
    test: Paths = (),
    seeds: int = 3,
    records: int | None = None,
    out: PathLike = "kg-compare",
    progress: Progress = silent,
    **common: Any,
) -> dict[str, Any]:
    """Train each setting, such as `head=bigru decoder=softmax`, and score it on `test`, or on a fifth held out.

    `common` are options of `train` for every setting. `records` trains on a sample. Finished runs are kept in `out`,
    so the same call resumes, and one with more settings or seeds runs only those.
    """
    if seeds < 1 or "seed" in common or (records is not None and records < 1):
        raise KgError("--seeds and --records are counts, from 1 up. The seeds are 0, 1, 2 and so on.")
    chosen, depth = [_parse(text, common) for text in settings or ABLATION], Options.checked(common).label_depth
    given, notes = read_labels(as_paths(labels))
    given = list(given if as_paths(test) else enough_to_split(given))
    tested = read_labels(as_paths(test)).examples if as_paths(test) else hold_out(given, TEST_SHARE, 0)
    examples, tested = ([with_short_labels(e, depth) for e in part] for part in (unseen(given, tested), tested))
    examples = random.Random(0).sample(examples, min(records or len(examples), len(examples)))
    data = digest(orjson.dumps([examples, tested], default=list).decode())

    rows, failures = [], []
    for setting in chosen:
        runs = []
        for seed in range(1 if setting.name in CLASSICAL else seeds):
            key = digest(data, setting.name in CLASSICAL and setting.name, setting.options.given(), setting[2], seed)
            path = Path(out) / f"{key}.json"
            if not path.exists():
                named = _named(progress, f"{setting.name}, seed {seed}")
                try:
                    result = _run(setting, seed, examples, tested, path.with_suffix(""), named)
                except CollapseError as error:
                    failures.append({"setting": setting.name, "seed": seed, "reason": str(error)})
                    shutil.rmtree(path.with_suffix(""))
                    continue
                path.with_suffix(".partial").write_bytes(orjson.dumps({"setting": setting.name, "seed": seed} | result))
                path.with_suffix(".partial").replace(path)
                shutil.rmtree(path.with_suffix(""))
            runs.append(orjson.loads(path.read_bytes()))
        if not runs:
            continue
        measures = {name: _spread([run[name] for run in runs]) for name in runs[0] if name not in ("setting", "seed")}
        rows.append({"setting": setting.name, "seeds": len(runs)} | measures)
    size = sum(len(example.passage.text) for example in examples)
    sizes = {"records": len(examples), "characters": size, "test_records": len(tested)}
    return {"rows": rows, "failures": failures, **sizes, "notes": notes}


def _parse(text: str, common: dict[str, Any]) -> _Setting:
    """Words such as `head=gru`, a preset's name, `quick` or `distilled`; or a classical model's name alone."""
    name = " ".join(text.split())
    own: dict[str, Any] = {}
    if name.lower() in CLASSICAL:
        return _Setting(name.lower(), Options(), False)
    try:
        words = shlex.split(re.sub(r",(?=\s|[\w-]+=)", " ", name).replace("\\", "/"))
    except ValueError as error:
        raise KgError(f"--setting {text!r}: {error}") from error
    for key, sign, value in (word.removeprefix("--").partition("=") for word in words):
        own |= {key.replace("-", "_"): value} if sign else {"preset": key} if key.lower() in PRESETS else {key: True}
    is_distilled = str(own.pop(DISTILLED, False)).lower() in ("true", "yes", "1")
    if own.get("quick"):
        common = {key: value for key, value in common.items() if key in FOR_BOTH - {"learning_rate"}}
    elif own.get("encoder") == "characters" or "vectors" in own:
        common = {key: value for key, value in common.items() if not key.startswith(("encoder", "lora", "qlora"))}
    try:
        if own.keys() & {"seed", "label_depth"}:
            raise KgError("seed and label-depth are the same for every setting")
        options = Options.checked(common | own)
        options.recipe()
    except KgError as error:
        raise KgError(f"--setting {text!r}: {error}\nThe classical rows are {' and '.join(CLASSICAL)}.") from error
    return _Setting(name, options, is_distilled)


def _run(
    setting: _Setting, seed: int, examples: list[Example], tested: list[Example], folder: Path, progress: Progress
) -> dict[str, float]:
    folder.mkdir(parents=True, exist_ok=True)
    # Every row holds out the same share, or a preset's own split would be compared along with its network.
    recipe = setting.options.recipe().model_copy(update={"seed": seed, "dev_share": setting.options.dev_share})
    corpus, started = prepare(examples, [], recipe, ""), time.perf_counter()
    try:
        if setting.name in CLASSICAL:
            tag = CLASSICAL[setting.name](corpus.training, corpus.manifest.labels)
        else:
            tag = _network(setting, corpus, recipe, folder, progress)
    except ImportError as error:
        raise MissingExtraError("Comparing", "train") from error
    trained = time.perf_counter()
    found = tag([example.passage for example in tested])
    speed = sum(len(example.passage.text) for example in tested) / (time.perf_counter() - trained)
    scores = score(tested, found)
    return {
        **{name: scores[name] for name in ("precision", "recall", "f1")},
        "macro_f1": scores["macro"]["f1"],
        **({"relation_f1": scores["relations"]["f1"]} if "relations" in scores else {}),
        "characters_a_second": speed,
        "training_seconds": trained - started,
    }


def _network(setting: _Setting, corpus: Corpus, recipe: Recipe, folder: Path, progress: Progress) -> Tag:
    from extractors.training import pipeline

    job, model = pipeline.Job(corpus, recipe, progress), folder / "model"
    if setting.options.quick:
        pipeline.train_alone(job._replace(start=Pack(GENERAL_PACK).model), model)
    elif setting.is_distilled:
        pipeline.train_and_distil(job, model, folder / "teacher")
    else:
        pipeline.make_teacher(job, model)
    return Tagger.load(model).tag


def _named(progress: Progress, name: str) -> Progress:
    return lambda task, fraction: progress(f"{name}: {task}", fraction)


def _spread(values: Sequence[float]) -> dict[str, float | None]:
    return {"mean": round(fmean(values), 4), "deviation": round(stdev(values), 4) if len(values) > 1 else None}
