"""Users' JSONL and CSV files, read as they are really saved."""

import ast
import csv
import json
import random
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeVar

from vidk_metrics.errors import VidkError, cause

MAX_ROW_CHARS = 1_000_000
_TITLE_ROWS = 20
_LISTS = ("answers", "choices", "range")
_OURS = {*_LISTS, "id", "image", "question", "entity", "category", "response", "known", "label", "verdict"}
_SEQUENCE = re.compile(r"""\[[^|]*\]|\[['"].*\]|\(['"].*['"],?\)""", re.DOTALL)
_BETWEEN_TEXTS = re.compile(r"""(?<=['"])\s+(?=['"])""")

Fields = dict[str, Any]
T = TypeVar("T")


def read_rows(path: Path, required: Sequence[str]) -> Iterator[tuple[int, Fields]]:
    """Each non-empty row, with the line that an editor shows it on."""
    is_csv = path.suffix.lower() in (".csv", ".tsv")
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = _lines(file, path)
            yield from _csv_rows(lines, path, required) if is_csv else _json_rows(lines, path)
    except UnicodeDecodeError as error:
        raise VidkError(f"{path} is not UTF-8 text; save it as JSONL or as CSV UTF-8.") from error
    except OSError as error:
        raise VidkError(f"Cannot read {path} ({error.strerror}).") from error


def read_records(path: Path, required: Sequence[str], make: Callable[[Fields, int], T]) -> list[T]:
    """`make(fields, line)` for each row. Every row gets an id of its own, by default its number."""
    records, seen, spellings = [], dict[str, int](), dict[tuple[str, str], str]()
    for number, (line, fields) in enumerate(read_rows(path, required), start=1):
        if fields.get("id") in (None, ""):
            fields["id"] = str(number)
        for name in ("entity", "category"):  # "Owl" and "owl " are one group, under its first spelling
            if isinstance(group := fields.get(name), str):
                folded = unicodedata.normalize("NFKC", group).casefold().strip().rstrip(".")
                fields[name] = spellings.setdefault((name, folded), group.strip())
        try:
            for name in required:
                if name not in fields:
                    raise ValueError(f'"{name}" is missing')
            if (first := seen.setdefault(str(fields["id"]), line)) != line:
                raise ValueError(f'the id "{fields["id"]}" is already used in row {first}')
            records.append(make(fields, line))
        except ValueError as error:
            raise VidkError(f"{path}, row {line}: {cause(error)}.") from error
    if not records:
        raise VidkError(f"{path} has no rows.")
    return records


def seeded_sample(rows: Sequence[T], limit: int | None, seed: int) -> list[T]:
    """At most `limit` of the rows, in their order."""
    if limit is None or limit >= len(rows):
        return list(rows)
    return [rows[index] for index in sorted(random.Random(seed).sample(range(len(rows)), limit))]


def _lines(file: IO[str], path: Path) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_CHARS + 1), ""), start=1):
        if len(line) > MAX_ROW_CHARS:
            raise VidkError(f"{path}, row {number}: longer than the limit of {MAX_ROW_CHARS:,} characters.")
        yield line


def _name(header: str, required: Sequence[str] = ()) -> str:
    """Columns that vidk reads are recognised in any case; the others keep their spelling."""
    folded = header.strip().lower()
    return folded if folded in _OURS or folded in required else header


def _json_rows(lines: Iterator[str], path: Path) -> Iterator[tuple[int, Fields]]:
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line, parse_constant=lambda _: None)  # pandas has NaN for a missing value
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise VidkError(
                f"{path}, row {number}: not a JSON object; JSONL has one whole object a line, "
                "and a CSV file's name ends in .csv."
            )
        yield number, {_name(name): value for name, value in fields.items()}


def _csv_rows(lines: Iterator[str], path: Path, required: Sequence[str]) -> Iterator[tuple[int, Fields]]:
    csv.field_size_limit(MAX_ROW_CHARS)
    top = list(islice(lines, _TITLE_ROWS))
    above, delimiter, header = _find_header(top, path, required)
    reader = csv.reader(chain(top[above:], lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = above + reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            raise VidkError(f"{path}, row {line}: broken quoting ({cause(error)}).") from error
        if any(cells[len(header) :]):
            raise VidkError(f'{path}, row {line}: more cells than columns; quote cells that hold "{delimiter}".')
        if any(cells) and [_name(cell, required) for cell in cells] != header:
            fields = {name: cell for name, cell in zip(header, cells, strict=False) if name}
            yield (
                line,
                {
                    name: _split(cell, f"{path}, row {line}") if name in _LISTS else cell
                    for name, cell in fields.items()
                },
            )


def _find_header(top: list[str], path: Path, required: Sequence[str]) -> tuple[int, str, list[str]]:
    missing = list(required)
    for number, line in enumerate(top, start=1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [_name(cell.strip(), required) for cell in cells]
            missing = min(missing, [name for name in required if name not in header], key=len)
            if not missing:
                if twice := [name for name in header if name and header.count(name) > 1]:
                    raise VidkError(f'{path}, row {number}: the column "{twice[0]}" appears twice.')
                return number, delimiter, header
    raise VidkError(f'{path} has no "{missing[0]}" column; its header must name {", ".join(required)}.')


def _split(cell: str, where: str) -> list[Any]:
    """`a|b`, or a list, tuple or array as pandas writes one."""
    if _SEQUENCE.fullmatch(cell):
        try:
            return list(ast.literal_eval(f"[{_BETWEEN_TEXTS.sub(',', cell[1:-1])}]"))
        except (ValueError, SyntaxError):
            if "," in cell:
                raise VidkError(f"{where}: cannot read the list {cell[:60]}; separate its entries with |.") from None
    return [part.strip() for part in cell.split("|")] if cell.strip("| ") else []
