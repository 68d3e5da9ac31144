"""Users' and models' text, made inert for wherever it is shown."""

import re
from collections.abc import Iterable, Sequence

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def one_line(text: str, limit: int = 500) -> str:
    """Without line breaks, terminal escapes or what XML forbids."""
    text = _CONTROL.sub(" ", text).strip()
    return text if len(text) <= limit else text[: limit - 1] + "…"


def markdown(text: str) -> str:
    special = r"[<>&\\`*|~$]|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, lambda match: _ENTITIES.get(match[0], "\\" + match[0]), one_line(text))


def spreadsheet(text: str) -> str:
    """A cell that begins like a formula would be run as one."""
    text = one_line(text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [map(markdown, header), ["---"] * len(header), *(map(markdown, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
