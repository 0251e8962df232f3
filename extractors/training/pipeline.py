"""Labels in; a teacher folder and a compact model folder out."""

import math
import random
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from extractors.alphabet import Alphabet
from extractors.model_folder import ALPHABET, MANIFEST, WEIGHTS, Card, Manifest, fingerprint
from extractors.scoring import score
from extractors.tagger import Tagger, encode
from extractors.tags import TagScheme
from extractors.training.augmentation import Rewriter, fitting_windows
from extractors.training.distillation import as_examples, distil, teacher_lessons
from extractors.training.encoders import PretrainedEncoder
from extractors.training.export import export_onnx
from extractors.training.loop import as_function, fast_arithmetic
from extractors.training.settings import Recipe
from extractors.training.teacher import load_teacher, save_teacher, train_teacher
from graph.errors import KgError
from graph.hashing import digest
from graph.progress import Progress
from graph.records import Example, Passage

LESSON_PART = 5000
DEV_SHARE = 0.1
DEV_MOST = 600
COLLAPSED_BELOW = 0.2
TEMPERATURES = (0.8, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0, 2.5)


def train_models(
    examples: Sequence[Example],
    unlabelled: Sequence[Passage],
    recipe: Recipe,
    command: str,
    out: Path,
    teacher_folder: Path,
    progress: Progress,
) -> Card:
    """Finished stages are kept under the teacher's folder, so the same call resumes."""
    training, dev = _hold_out(examples, recipe.seed)
    held_out = {example.passage.text for example in dev}
    extra = [part.passage for p in unlabelled if p.text not in held_out for part in fitting_windows(Example(p, []))]
    data = {
        "training_records": len(examples) - len(dev),
        "training_characters": sum(len(example.passage.text) for example in training),
        "dev_records": len(dev),
    }
    manifest = Manifest(
        kind="teacher",
        labels=sorted({mention.label for example in examples for mention in example.mentions}),
        roles=["text", *sorted({example.passage.role for example in examples} - {"text"})],
        architecture=recipe.teacher.model_dump(),
        card=Card(command=command, encoder=str(recipe.teacher.encoder), data=data),
    )
    run = digest(
        recipe.teacher_settings(), [[list(passage), [m[:3] for m in mentions]] for passage, mentions in training]
    )
    stages = teacher_folder / "checkpoints" / run
    stages.mkdir(parents=True, exist_ok=True)

    finished = stages / "teacher.done"
    if not (
        finished.exists()
        and (teacher_folder / MANIFEST).exists()
        and finished.read_text() == fingerprint(teacher_folder)
    ):
        network, alphabet = train_teacher(training, manifest, recipe, stages / "teacher.pt", progress)
        with fast_arithmetic():
            _finish(Tagger(manifest, alphabet, as_function(network), network.transitions()), training, dev)
        save_teacher(network, teacher_folder)
        _describe(teacher_folder, manifest, alphabet)
        finished.write_text(fingerprint(teacher_folder))
        (stages / "teacher.pt").unlink()

    taught, alphabet = Manifest.read(teacher_folder), Alphabet.read(teacher_folder / ALPHABET)
    network = load_teacher(teacher_folder, taught, alphabet)
    teacher = Tagger(taught, alphabet, as_function(network), network.transitions())
    parts = [extra[start : start + LESSON_PART] for start in range(0, len(extra), LESSON_PART)]
    lessons = teacher_lessons(teacher, parts, stages, "Labelling the unlabelled text", progress)
    rewriter = Rewriter([*training, *as_examples(lessons, TagScheme(manifest.labels))], manifest.roles)
    parts = [list(rewriter.garbled_copy(random.Random(f"{recipe.seed} {n}"))) for n in range(recipe.augment)]
    lessons += teacher_lessons(teacher, parts, stages, "Labelling rewritten text", progress)
    checkpoint = stages / f"compact-{digest(recipe.model_dump(), [list(passage) for passage in extra])}.pt"
    assert isinstance(network.encoder, PretrainedEncoder)
    vectors = network.encoder.character_vectors().cpu()
    compact = distil(teacher, vectors, training, rewriter, lessons, recipe, checkpoint, progress)

    data |= {"unlabelled_records": len(unlabelled), "teacher_labelled_characters": sum(len(x[1]) for x in lessons)}
    card = manifest.card.model_copy(update={"data": data, "scores": {"teacher_dev": taught.card.scores["dev"]}})
    manifest = manifest.model_copy(
        update={"kind": "compact", "architecture": recipe.compact.model_dump(), "card": card}
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        calibration = [encode([example.passage], alphabet, manifest.roles) for example in training[:300]]
        export_onnx(compact, calibration, folder / WEIGHTS["compact"])
        _describe(folder, manifest, alphabet)
        tagger = Tagger.load(folder)
        _finish(tagger, training, dev)
        tagger.manifest.write(folder)
        out.mkdir(parents=True, exist_ok=True)
        for name in (WEIGHTS["compact"], ALPHABET, MANIFEST):
            shutil.copyfile(folder / name, out / name)
    return tagger.manifest.card


def _hold_out(examples: Sequence[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """Training windows and dev records, with no text in both."""
    texts = sorted({example.passage.text for example in examples})
    if len(texts) < 1 / DEV_SHARE:
        raise KgError(f"Training needs at least {1 / DEV_SHARE:.0f} distinct records; there are {len(texts)}.")
    chance = random.Random(seed)
    dev = set(chance.sample(texts, min(DEV_MOST, int(DEV_SHARE * len(texts)))))
    training = [part for example in examples if example.passage.text not in dev for part in fitting_windows(example)]
    chance.shuffle(training)
    return training, [example for example in examples if example.passage.text in dev]


def _finish(tagger: Tagger, training: Sequence[Example], dev: Sequence[Example]) -> None:
    """Refuse a collapsed model. Otherwise note its dev scores, and calibrate a compact one."""
    sample = training[:200]
    learned = score([e.mentions for e in sample], tagger.tag([e.passage for e in sample]))["overlap"]["f1"]
    manifest = tagger.manifest
    if learned < COLLAPSED_BELOW:
        raise KgError(
            f"The {manifest.kind} model learned nothing (overlap F1 {learned:.2f} on its own training text) and was "
            "not saved. Lower --learning-rate, raise --epochs or --rounds, or add labels."
        )
    if manifest.kind == "compact":
        manifest.temperature = min(TEMPERATURES, key=lambda temperature: _surprise(tagger, dev, temperature))
    manifest.card.scores["dev"] = score([e.mentions for e in dev], tagger.tag([e.passage for e in dev]))


def _surprise(tagger: Tagger, dev: Sequence[Example], temperature: float) -> float:
    """The log loss of mention scores, read as the chance of an exact match."""
    tagger.manifest.temperature = temperature
    total = 0.0
    for example, found in zip(dev, tagger.tag([example.passage for example in dev]), strict=True):
        gold = {mention[:3] for mention in example.mentions}
        total -= sum(math.log(1e-3 + (m.score if m[:3] in gold else 1 - m.score)) for m in found)
    return total


def _describe(folder: Path, manifest: Manifest, alphabet: Alphabet) -> None:
    alphabet.write(folder / ALPHABET)
    manifest.write(folder)
