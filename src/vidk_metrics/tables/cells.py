"""From what a cell holds to what it means."""

import ast
import hashlib
import math
import re
from collections.abc import Iterator
from string import ascii_uppercase
from typing import Any

Fields = dict[str, Any]
Rows = Iterator[tuple[int, Fields]]

LISTS = ("answers", "choices", "range", "broader")
_OF_TEXTS = re.compile(r"""\[\s*(['"].*['"],?\s*)?\]|\(['"].*['"],?\)""", re.DOTALL)
_BRACKETED = re.compile(r"""\[[^|]*\]|\[['"].*\]""", re.DOTALL)
_BETWEEN_TEXTS = re.compile(r"""(?<=['"])\s+(?=['"])""")


def with_lists(fields: Fields, typed: bool) -> Fields:
    for name in LISTS:
        if name in fields:
            fields[name] = as_list(fields[name], typed and name != "range")
    if "answer_index" in fields and "answers" not in fields:
        fields["answers"] = [_choice_at(fields.pop("answer_index"), fields.get("choices") or [])]
    return fields


def as_list(cell: Any, typed: bool = True) -> Any:
    """`a|b`, or a list as pandas writes one. Where the format has lists of its own, "[0, 1]" is one answer."""
    if isinstance(cell, dict) and "".join(sorted(cell)).upper() == ascii_uppercase[: len(cell)]:
        return [cell[letter] for letter in sorted(cell)]
    if isinstance(cell, list):  # VQA keeps each person's answer in an object
        return [entry.get("answer", entry) if isinstance(entry, dict) else entry for entry in cell]
    if not isinstance(cell, str):
        return cell
    text = cell.strip()
    if _OF_TEXTS.fullmatch(text) or (not typed and _BRACKETED.fullmatch(text)):
        try:
            return list(ast.literal_eval(f"[{_BETWEEN_TEXTS.sub(',', text[1:-1])}]"))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            if "," in text:
                raise ValueError(f"cannot read the list {text[:60]}; separate its entries with |") from None
    if typed and "|" not in text:
        return cell
    return [part.strip() for part in text.split("|")] if text.strip("| ") else []


def as_json(value: Any) -> Any:
    """What JSON can hold of a value. A file's bytes become their digest."""
    if isinstance(value, dict):
        return {str(name): as_json(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(entry) for entry in value]
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()[:24]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _choice_at(index: Any, choices: list[Any]) -> Any:
    if not re.fullmatch(r"\d+(\.0)?", str(index)) or float(index) >= len(choices):
        raise ValueError(f'"answer_index" is "{index}", but it counts from 0 and there are {len(choices)} choices')
    return choices[int(float(index))]
