"""Saved runs as one table, in any of several files."""

from collections.abc import Sequence
from pathlib import Path

from vidk_metrics.compare.leaderboard import page, spreadsheet, tables
from vidk_metrics.compare.leaderboard.board import Board
from vidk_metrics.compare.leaderboard.build import build_board
from vidk_metrics.compare.reduced import read_reduced
from vidk_metrics.compare.reports import check_out
from vidk_metrics.storage import write_record, write_text

_TEXTS = {".md": tables.as_markdown, ".csv": spreadsheet.as_csv}


def leaderboard(
    paths: Sequence[Path],
    out: Path | None,
    rank: str | None = None,
    pictures: bool = True,
    cases: int = page.CASES,
    by: str | None = None,
    seeds: bool = False,
) -> Board:
    suffix = out.suffix.lower() if out else None
    if out:
        check_out(out, (".html", *_TEXTS, ".json"), paths)
    saved = read_reduced(paths, cases if suffix == ".html" else 0)
    board = build_board((one for runs in saved.runs.values() for one in runs), rank, by, seeds)
    board.notes[:0] = saved.notes
    if out and suffix == ".html":
        write_text(out, page.render(board, saved.thumbnails if pictures else {}, cases))
    elif out and suffix in _TEXTS:
        write_text(out, _TEXTS[suffix](board))
    elif out:
        write_record(out, board)
    return board
