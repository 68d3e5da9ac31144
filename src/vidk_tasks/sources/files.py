"""A user's own question file."""

from pathlib import Path

from vidk_metrics.tables import Fields, read_records
from vidk_tasks.sources.images import Picture
from vidk_tasks.sources.questions import Question
from vidk_tasks.sources.stores import Folder

_READ = ("id", "question", "answers", "choices", "range", "entity", "category")


def read_questions(path: Path, images: Path | None = None, built: bool = False) -> list[Question]:
    store = Folder(images or path.parent)
    names = (*_READ, "seen") if built else _READ

    def question(fields: Fields, line: int) -> Question:
        image = fields.pop("image")
        if not isinstance(image, str) or not image.strip():
            raise ValueError('"image" must be the path of a picture')
        read = {name: fields.pop(name) for name in names if name in fields}
        picture = Picture(store, image.strip())
        return Question(**read, image=picture, line=line, extra=fields or None).require_answer()

    return read_records(path, ("image", "question", "answers"), question)
