"""CSV, JSONL and JSON files."""

import csv
import json
from collections.abc import Iterator
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any

from vidk_metrics.errors import VidkError, cause
from vidk_metrics.tables.cells import Rows
from vidk_metrics.tables.columns import Columns
from vidk_metrics.tables.grid import TITLE_ROWS, Header, find_header, under

MAX_ROW_CHARS = 64_000_000
"""Room for a picture in base64."""
MAX_ARRAY_BYTES = 400_000_000
"""A JSON array is read whole, which takes about three times its size."""
_HEADER_CHARS = 100_000
_JSON = json.JSONDecoder(parse_constant=lambda _: None)  # pandas has NaN for a missing value


def csv_header(path: Path, columns: Columns) -> Header:
    csv.field_size_limit(MAX_ROW_CHARS)
    top = [line[:_HEADER_CHARS] for line in islice(_lines(path), TITLE_ROWS)]
    candidates = (
        Header(number, [cell.strip() for cell in cells], delimiter)
        for number, line in enumerate(top, start=1)
        for delimiter in ",;\t|"
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    )
    return find_header(path, candidates, columns)


def csv_rows(path: Path, header: Header) -> Rows:
    return under(header, _csv_cells(path, header))


def json_rows(path: Path) -> Rows:
    """One object a line, or one array of objects, whatever the file is called."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = enumerate(iter(lambda: file.readline(MAX_ROW_CHARS + 1), ""), start=1)
        first = next(dropwhile(lambda numbered: not numbered[1].strip(), lines), (1, ""))
        if not first[1].lstrip().startswith("["):
            values = ((n, _parsed(_bounded(line, path, n))) for n, line in chain([first], lines) if line.strip())
        elif path.stat().st_size > MAX_ARRAY_BYTES:
            raise VidkError(f"{path} is over the limit of {MAX_ARRAY_BYTES:,} bytes for an array; save it as JSONL.")
        else:
            values = _array(path, "\n" * (first[0] - 1) + first[1] + file.read())
        for number, row in values:
            if not isinstance(row, dict):
                raise VidkError(
                    f"{path}, row {number}: not a JSON object; JSON is one array of rows or one whole row a line, "
                    "and a CSV file's name ends in .csv."
                )
            if any(value not in (None, "") for value in row.values()):
                yield number, row


def _array(path: Path, text: str) -> Any:
    try:
        return enumerate(_JSON.decode(text), start=1)
    except (ValueError, RecursionError) as error:
        raise VidkError(f"{path} is not valid JSON ({cause(error)}).") from error


def _parsed(line: str) -> Any:
    try:
        return _JSON.decode(line)
    except (ValueError, RecursionError):
        return None


def _csv_cells(path: Path, header: Header) -> Iterator[tuple[int, list[str]]]:
    delimiter = header.delimiter or ","
    reader = csv.reader(
        islice(_lines(path), header.line, None), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    while True:
        line = header.line + reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            raise VidkError(f"{path}, row {line}: broken quoting ({cause(error)}).") from error
        if any(cells[len(header.names) :]):
            raise VidkError(f'{path}, row {line}: more cells than columns; quote cells that hold "{delimiter}".')
        yield line, cells


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_CHARS + 1), ""), start=1):
            yield _bounded(line, path, number)


def _bounded(line: str, path: Path, number: int) -> str:
    if len(line) > MAX_ROW_CHARS:
        raise VidkError(f"{path}, row {number}: longer than the limit of {MAX_ROW_CHARS:,} characters.")
    return line
