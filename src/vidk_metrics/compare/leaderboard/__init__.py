"""Saved runs as one table, in any of four files."""

from collections.abc import Sequence
from pathlib import Path

from vidk_metrics.compare.leaderboard import page, tables
from vidk_metrics.compare.leaderboard.board import Board
from vidk_metrics.compare.leaderboard.build import build_board
from vidk_metrics.compare.runs import read_runs
from vidk_metrics.errors import VidkError
from vidk_metrics.storage import write_text

_TEXTS = {".md": tables.as_markdown, ".csv": tables.as_csv, ".json": tables.as_json}


def leaderboard(
    paths: Sequence[Path], out: Path | None, rank: str | None = None, pictures: bool = True, cases: int = page.CASES
) -> Board:
    suffix = out.suffix.lower() if out else ".md"
    if suffix not in (".html", *_TEXTS):
        raise VidkError(f"--out must end in .html, .md, .csv or .json, unlike {out}.")
    if (
        out
        and out.exists()
        and (out.name.endswith("_results.json") or any(map(out.samefile, filter(Path.exists, paths))))
    ):
        raise VidkError(f"--out would overwrite the run {out}; choose another name.")
    saved = read_runs(*paths)
    board = build_board(saved.runs, rank)
    if out and suffix == ".html":
        write_text(out, page.render(board, saved.thumbnails if pictures else {}, cases))
    elif out:
        write_text(out, _TEXTS[suffix](board))
    return board
