"""Saved runs as one table, in any of several files."""

from collections.abc import Callable, Sequence
from pathlib import Path

from vidk_metrics.compare import drawing
from vidk_metrics.compare.leaderboard import figures, page, paper, spreadsheet, tables
from vidk_metrics.compare.leaderboard.board import Board
from vidk_metrics.compare.leaderboard.build import build_board
from vidk_metrics.compare.reduced import read_reduced
from vidk_metrics.compare.reports import check_out, json_text
from vidk_metrics.storage import write_text

_TEXTS: dict[str, Callable[[Board], str]] = {
    ".md": tables.as_markdown,
    ".csv": spreadsheet.as_csv,
    ".json": json_text,
    ".tex": paper.as_latex,
}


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
        check_out(out, (".html", *_TEXTS, *drawing.SUFFIXES), paths)
    saved = read_reduced(paths, cases if suffix == ".html" else 0)
    board = build_board((one for runs in saved.runs.values() for one in runs), rank, by, seeds)
    board.notes[:0] = saved.notes
    if out and suffix == ".html":
        write_text(out, page.render(board, saved.thumbnails if pictures else {}, cases))
    elif out and suffix in _TEXTS:
        write_text(out, _TEXTS[suffix](board))
    elif out:
        drawing.write_figure(out, figures.panels(board))
    return board
