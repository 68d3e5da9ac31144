"""Numbers typed with a decimal comma, as spreadsheets save them in much of the world."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from vidk_metrics.errors import warn
from vidk_metrics.tables.cells import Fields, Rows

_NUMERIC = ("answers", "range", "confidence", "probability", "mastery")
_QUANTITY = re.compile(r"([^\w.,]*)(\d[\d.,]*\d)([^\d,]*)")
_EITHER = re.compile(r"[1-9]\d{0,2}([.,]\d{3}|(\.\d{3}){2,})")
_COMMA = re.compile(r"(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+")
_POINT = re.compile(r"(\d+|[1-9]\d{0,2}(,\d{3})+)\.\d+|[1-9]\d{0,2}(,\d{3})+")


def with_decimal_points(where: object, read: Callable[[], Rows], delimiter: str | None = None) -> Rows:
    """2,5 becomes 2.5. What 1.000 and 1,000 mean is told by the file's other numbers, on a second reading."""
    warnings: dict[str, str] = {}

    @cache
    def marks() -> set[str | None]:
        return {_decimal_mark(value) for _, fields in read() for value in _values(fields)} - {"?", None}

    def converted(value: Any, line: int) -> Any:
        mark = _decimal_mark(value)
        if mark == "," or (mark == "?" and marks() == {","}):
            before, number, after = _QUANTITY.split(value)[1:4]
            pointed = before + number.replace(".", "").replace(",", ".") + after
            if delimiter != ";":
                warnings.setdefault(",", f'row {line}: "{value}" is read as {pointed}; separate answers with |')
            return pointed
        if mark == "?" and (len(marks()) > 1 or (delimiter == ";" and not marks())):
            warnings.setdefault("?", f'row {line}: "{value}" is read as in English; leave out thousands separators')
        return value

    for line, fields in read():
        for name in _names(fields):
            cell = fields[name]
            fields[name] = [converted(v, line) for v in cell] if isinstance(cell, list) else converted(cell, line)
        yield line, fields
    for warning in warnings.values():
        warn(f"{where}, {warning}.")


def _names(fields: Fields) -> list[str]:
    """An answer that names a choice must stay as the choice is written."""
    return [name for name in _NUMERIC if name in fields and not (name == "answers" and fields.get("choices"))]


def _values(fields: Fields) -> Iterator[Any]:
    for name in _names(fields):
        yield from fields[name] if isinstance(fields[name], list) else [fields[name]]


def _decimal_mark(value: Any) -> str | None:
    """Of a number with at most a sign and a unit beside it; "?" where it could be either."""
    if isinstance(value, str) and len(value) < 100 and (quantity := _QUANTITY.fullmatch(value)):
        for mark, form in (("?", _EITHER), (",", _COMMA), (".", _POINT)):
            if form.fullmatch(quantity[2]):
                return mark
    return None
