"""From what a user names to questions."""

from pathlib import Path

from vidk_metrics.errors import VidkError, warn
from vidk_tasks.settings import DataSettings
from vidk_tasks.sources import infoseek, pmcvqa, scienceqa, vizwiz
from vidk_tasks.sources.files import read_questions
from vidk_tasks.sources.manifest import SPLITS, is_built, read_manifest
from vidk_tasks.sources.questions import Source

DEMO = Path(__file__).parents[1] / "demo"
_BENCHMARKS = {"VIDK_SCIENCEQA": scienceqa, "VIDK_VIZWIZ": vizwiz, "VIDK_PMCVQA": pmcvqa}


def load(
    source: str,
    split: str | None = None,
    images: Path | None = None,
    skip_missing: bool = False,
    infoseek_split: str = "val",
) -> Source:
    """`demo`, a question file, a built folder or one of its splits, or InfoSeek's or ScienceQA's folder."""
    path = Path(source).expanduser()
    if is_demo(source):
        found = _demo()
    elif is_built(path):
        found = _built(path, {"validation": "val"}.get(split or "", split or "test"))
    elif path.is_file() and path.stem in SPLITS and is_built(path.parent):
        found = _built(path.parent, path.stem)
    elif path.is_file() and path.stem.startswith("infoseek_") and path.stem.count("_") == 1:
        found = infoseek.read(path.parent, path.stem.removeprefix("infoseek_"), images)
    elif path.is_file():
        found = Source(str(path), read_questions(path, images))
    elif infoseek.is_infoseek(path):
        found = infoseek.read(path, split or infoseek_split, images)
    elif scienceqa.is_official(path):
        found = scienceqa.read(str(path), split, images)
    elif path.is_dir():
        raise VidkError(f"{path} is neither a built folder nor InfoSeek's; name the question file in it.")
    else:
        raise VidkError(f"{path} does not exist; name a question file, a built folder or InfoSeek's folder.")
    return _finished(found, skip_missing)


def read(data: DataSettings, infoseek_split: str = "val") -> Source:
    """The data that the settings name: by default the benchmark's copy on the hub, or the demo."""
    if reader := _BENCHMARKS.get(data.variable):
        place = str(Path(data.source or reader.HUB).expanduser())
        return _finished(reader.read(place, data.split, data.images), data.skip_missing)
    if not data.source:
        return _finished(_demo(), data.skip_missing)
    return load(data.source, data.split, data.images, data.skip_missing, infoseek_split)


def is_demo(source: str) -> bool:
    """Unless the user has questions of their own by that name."""
    return source == "demo" and not (Path(source).is_file() or is_built(Path(source)))


def _demo() -> Source:
    note = "This is a small demo, not the paper's benchmark: set VIDK_DATA to score on real data."
    return Source("demo", read_questions(DEMO / "questions.jsonl"), [note], demo=True)


def _built(folder: Path, split: str) -> Source:
    read_manifest(folder)
    if split not in SPLITS:
        raise VidkError(f'{folder} has no "{split}" split; it has {", ".join(SPLITS)}.')
    path = folder / f"{split}.jsonl"
    return Source(str(path), read_questions(path, built=True), built=folder, split=split)


def _finished(source: Source, skip_missing: bool) -> Source:
    if skip_missing:
        source.skip_missing_images()
    for note in source.notes:
        warn(note)
    return source
