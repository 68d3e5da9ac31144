"""Users' tables, read as they are really saved."""

import random
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from vidk_metrics.errors import VidkError, cause
from vidk_metrics.tables import arrow, text, workbook
from vidk_metrics.tables.cells import Fields, Rows, with_lists
from vidk_metrics.tables.columns import Chosen, Columns, parse_columns
from vidk_metrics.tables.decimals import with_decimal_points
from vidk_metrics.tables.text import MAX_ROW_CHARS

__all__ = [
    "MAX_ROW_CHARS",
    "SUFFIXES",
    "WORKBOOKS",
    "Chosen",
    "Columns",
    "Fields",
    "Rows",
    "Spellings",
    "named_rows",
    "parse_columns",
    "read_records",
    "read_rows",
    "records",
    "seeded_sample",
]

MAX_TEXT_CHARS = 1_000_000
SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", ".parquet", ".xlsx")
WORKBOOKS = (".xlsx", ".xlsm")
_UNREAD = (".xls", ".ods", ".numbers", ".gz", ".zip", ".arrow", ".feather", ".pkl")

T = TypeVar("T")


def read_rows(path: Path, required: Sequence[str], chosen: Chosen | None = None, sheet: str | None = None) -> Rows:
    """Each non-empty row under vidk's column names, with the number that an editor shows beside it."""
    columns, suffix = Columns(required, chosen), path.suffix.lower()
    try:
        if suffix in (".csv", ".tsv"):
            header = text.csv_header(path, columns)
            yield from with_decimal_points(
                path, lambda: named_rows(path, text.csv_rows(path, header), columns, typed=False), header.delimiter
            )
        elif suffix in WORKBOOKS:
            yield from with_decimal_points(
                path, lambda: named_rows(path, workbook.rows(path, columns, sheet), columns, typed=False)
            )
        elif suffix in (".parquet", ".pq"):
            yield from named_rows(path, arrow.parquet_rows(path), columns)
        elif suffix in _UNREAD:
            raise VidkError(f"{path}: vidk does not read {suffix} files; save it as one of {', '.join(SUFFIXES)}.")
        else:
            yield from named_rows(path, text.json_rows(path), columns)
    except UnicodeDecodeError as error:
        raise VidkError(f"{path} is not UTF-8 text; save it as JSONL or as CSV UTF-8.") from error
    except OSError as error:
        raise VidkError(f"Cannot read {path} ({error.strerror or cause(error)}).") from error


def named_rows(where: object, rows: Rows, columns: Columns, typed: bool = True) -> Rows:
    """A table's own rows, under vidk's names. `typed` says that the format has lists and numbers of its own."""
    for line, row in rows:
        try:
            yield line, with_lists(columns.rename(row), typed)
        except ValueError as error:
            raise VidkError(f"{where}, row {line}: {cause(error)}.") from error
    columns.report(where)


def read_records(
    path: Path, required: Sequence[str], make: Callable[[Fields, int], T], chosen: Chosen | None = None
) -> list[T]:
    return records(path, read_rows(path, required, chosen), make)


def records(where: object, rows: Iterable[tuple[int, Fields]], make: Callable[[Fields, int], T]) -> list[T]:
    """`make(fields, line)` for each row. Every row gets an id of its own, by default its number."""
    made, seen = [], dict[str, int]()
    for number, (line, fields) in enumerate(_with_one_spelling(rows), start=1):
        if fields.get("id") in (None, ""):
            fields["id"] = str(number)
        try:
            for name in ("question", "answers", "choices", "broader", "response"):
                if len(str(fields.get(name))) > MAX_TEXT_CHARS:
                    raise ValueError(f'"{name}" is longer than the limit of {MAX_TEXT_CHARS:,} characters')
            if (first := seen.setdefault(str(fields["id"]), line)) != line:
                raise ValueError(
                    f'the id "{fields["id"]}" is already used in row {first}; VIDK_COLUMNS=id= numbers the rows instead'
                )
            made.append(make(fields, line))
        except ValueError as error:
            raise VidkError(f"{where}, row {line}: {cause(error)}.") from error
    if not made:
        raise VidkError(f"{where} has no rows.")
    return made


def seeded_sample(rows: Sequence[T], limit: int | None, seed: int) -> list[T]:
    """At most `limit` of the rows, in their order."""
    if limit is None or limit >= len(rows):
        return list(rows)
    return [rows[index] for index in sorted(random.Random(seed).sample(range(len(rows)), limit))]


class Spellings:
    """The groups "Owl" and "owl " are one, under its first spelling."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def __call__(self, group: str) -> str:
        folded = unicodedata.normalize("NFKC", group).casefold().strip().rstrip(".")
        return self._first.setdefault(folded, group.strip())


def _with_one_spelling(rows: Iterable[tuple[int, Fields]]) -> Iterator[tuple[int, Fields]]:
    spellings = {"entity": Spellings(), "category": Spellings()}
    for line, fields in rows:
        for name, spelt in spellings.items():
            if isinstance(group := fields.get(name), str):
                fields[name] = spelt(group)
        yield line, fields
