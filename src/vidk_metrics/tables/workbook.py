"""Excel workbooks, read as the cells are shown."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from vidk_metrics.errors import VidkError, cause, warn
from vidk_metrics.tables.cells import Rows
from vidk_metrics.tables.columns import Columns, fold
from vidk_metrics.tables.grid import TITLE_ROWS, Header, find_header, under


def rows(path: Path, columns: Columns, name: str | None = None) -> Rows:
    """Of the sheet with that name, or else of the only one that has the columns."""
    # pandas reads through openpyxl too, but it drops the formats that tell 50% from 0.5.
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which do not matter here
            book = load_workbook(path, read_only=True, data_only=True)
        with closing(book):
            sheet, header = _find_sheet(path, book.worksheets, columns, name)
            yield from under(header, _cells(path, sheet, header, columns))
    except (BadZipFile, KeyError, SyntaxError, ValueError) as error:
        raise VidkError(f"{path} is not a whole xlsx workbook ({cause(error)}).") from error


def _find_sheet(path: Path, sheets: list[Any], columns: Columns, name: str | None) -> tuple[Any, Header]:
    wanted = [
        sheet for sheet in sheets if (fold(sheet.title) == fold(name) if name else sheet.sheet_state == "visible")
    ]
    if not wanted:
        raise VidkError(f'{path} has no sheet "{name}"; it has {", ".join(sheet.title for sheet in sheets)}.')
    found, failures = [], []
    for sheet in wanted:
        sheet.reset_dimensions()  # some programs record a size that leaves rows out
        top = enumerate(sheet.iter_rows(max_row=TITLE_ROWS), start=1)
        candidates = [Header(line, [str(_shown(cell)) for cell in cells]) for line, cells in top]
        try:
            found.append((sheet, find_header(f"{path} ({sheet.title})", candidates, columns)))
        except VidkError as failure:
            failures.append((sum(bool(name) for header in candidates for name in header.names), failure))
    if len(found) > 1:
        raise VidkError(
            f"{path} has rows on several sheets ({', '.join(sheet.title for sheet, _ in found)}); "
            "save one by itself or, for questions, name it as the split."
        )
    if not found:
        raise max(failures, key=lambda failure: failure[0])[1]
    return found[0]


def _cells(path: Path, sheet: Any, header: Header, columns: Columns) -> Iterator[tuple[int, list[Any]]]:
    answers, warned = columns.plan(header.names).get("answers", ()), False
    for line, cells in enumerate(sheet.iter_rows(min_row=header.line + 1, max_col=len(header.names)), header.line + 1):
        for name, cell in zip(header.names, cells, strict=True):
            if name in answers and isinstance(cell.value, datetime) and not warned:
                warned = True
                warn(f'{path}, row {line}: the answer is a date, read as "{_shown(cell)}"; store other forms as text.')
        yield line, [_shown(cell) for cell in cells]


def _shown(cell: Any) -> Any:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if "%" in cell.number_format:
            return f"{value * 100:.13g}%"
        return int(value) if value == int(value) else float(f"{value:.15g}")
    if isinstance(value, datetime) and value.time() == time():
        return f"{value:%Y-%m-%d}" if "d" in cell.number_format.lower() else f"{value:%B %Y}"
    return str(value).strip()
