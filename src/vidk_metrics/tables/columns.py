"""Which of a table's columns is which."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from vidk_metrics.errors import VidkError, warn
from vidk_metrics.tables.cells import LISTS, Fields

Chosen = Mapping[str, tuple[str, ...]]
"""For one of vidk's names, the columns that hold it: one, several that make up a list, or none."""

USUAL_NAMES = {
    "image": "file_name filename image_path image_file image_url image_base64 images img img_path picture photo",
    "question": "query prompt problem question_text",
    "answers": "answer gold gold_answer gold_answers ground_truth gt gt_answer correct_answer target reference",
    "answer_index": "correct_choice_idx answer_idx",
    "choices": "options",
    "response": "prediction pred output reply completion model_answer model_output model_response",
}
_OF_REPLIES = ("response", "known", "label", "confidence", "probability", "mastery")
NAMES = (
    *("image", "question", "answers", "answer_index", "choices", "range", "broader", "id", "entity", "category"),
    *_OF_REPLIES,
)


def parse_columns(typed: str | None) -> dict[str, tuple[str, ...]]:
    """`question=query,choices=a+b`, as in VIDK_COLUMNS."""
    chosen = {}
    for pair in filter(str.strip, (typed or "").split(",")):
        name, equals, columns = pair.partition("=")
        if not equals or columns.count("="):
            raise VidkError(f'VIDK_COLUMNS cannot be "{typed}": write it as question=query,answers=gold.')
        if (name := fold(name)) not in NAMES or name in chosen:
            raise VidkError(
                f'VIDK_COLUMNS cannot set "{name}": before each = comes one of {", ".join(NAMES)}, each at most once.'
            )
        chosen[name] = tuple(filter(None, map(str.strip, columns.split("+") if name in LISTS else [columns])))
    return chosen


def fold(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


class Columns:
    """Names one table's columns: by the user's choice, else by vidk's own names, else by the usual ones."""

    def __init__(self, required: Sequence[str], chosen: Chosen | None = None) -> None:
        self._required = required
        self._chosen = {
            name: columns
            for name, columns in (chosen or {}).items()
            if "response" in required or name not in _OF_REPLIES
        }
        self._own = {fold(name): name for name in (*NAMES, "verdict", *required)}
        self._plans: dict[tuple[str, ...], dict[str, tuple[str, ...]]] = {}

    def missing(self, header: Sequence[str]) -> list[str]:
        plan = self.plan(header)
        found = {*plan, "answers"} if "answer_index" in plan else plan
        return [name for name in self._required if name not in found]

    def require(self, header: Sequence[str]) -> None:
        if not (missing := self.missing(header)):
            return
        absent = " + ".join(self._chosen.get(missing[0]) or missing[:1])
        problem = f'"{absent}" is missing; the columns are {_listed(header)}'
        if not set(missing) <= set(NAMES):
            raise ValueError(problem)
        typed = {name: "+".join(columns) for name, columns in self._chosen.items()} | dict.fromkeys(missing, "COLUMN")
        raise ValueError(f"{problem}, so set VIDK_COLUMNS={','.join(map('='.join, typed.items()))}")

    def plan(self, header: Sequence[str]) -> dict[str, tuple[str, ...]]:
        """For each name that a row will have, the columns that it comes from."""
        present = {fold(column): column for column in header}
        plan = {
            name: tuple(column if column in header else present.get(fold(column), column) for column in columns)
            for name, columns in self._chosen.items()
            if any(fold(column) in present for column in columns)
        }
        settled = {*self._chosen, "answers"} if self._chosen.get("answer_index") else set(self._chosen)
        taken = {column for name in (*self._required, "answer_index") for column in plan.get(name, ())}
        free = {folded: column for folded, column in present.items() if column not in taken}
        plan |= {name: (free[folded],) for folded, name in self._own.items() if folded in free and name not in settled}
        # A table that has all it needs under vidk's names is taken at its word.
        if any(name not in plan or name in self._chosen for name in self._required):
            for name in USUAL_NAMES:
                if name not in plan and name not in settled and self._looks_for(name, plan):
                    plan |= self._usual(name, free)
        used = {column for columns in plan.values() for column in columns}
        for column in header:
            if column not in used:
                plan.setdefault(f"original_{column}" if fold(column) in self._own else column, (column,))
        order = {column: index for index, column in enumerate(header)}
        return dict(sorted(plan.items(), key=lambda item: order.get(item[1][0], 0)))

    def rename(self, row: Fields) -> Fields:
        if (plan := self._plans.get(header := tuple(row))) is None:
            self.require(header)
            plan = self._plans[header] = self.plan(header)
        fields = {name: row[at[0]] if len(at) == 1 else list(map(row.get, at)) for name, at in plan.items()}
        if len(plan.get("choices", ())) > 1 and "answers" in fields:
            fields["answers"] = _by_letter(fields["answers"], fields["choices"])
        return fields

    def report(self, where: object) -> None:
        """Called after the last row, since a JSON row may leave out what is optional."""
        header = list(dict.fromkeys(column for header in self._plans for column in header))
        named = {name for plan in self._plans.values() for name in plan}
        present = {fold(column): column for column in header}
        for name, columns in self._chosen.items():
            if header and (absent := [column for column in columns if fold(column) not in present]):
                raise VidkError(f'{where} has no "{absent[0]}" for {name}; its columns are {_listed(header)}.')
        if "answers" in self._required and "choices" not in {*named, *self._chosen}:
            if unread := self._usual("choices", present):
                warn(
                    f"{where}: no choices are shown to the model or the judge; "
                    f"set VIDK_COLUMNS=choices={'+'.join(unread['choices'])} to show them, or choices= to keep it so."
                )

    def _looks_for(self, name: str, plan: Chosen) -> bool:
        if name == "answer_index":
            return "answers" not in plan
        return "answers" in self._required and (name != "response" or name in self._required)

    def _usual(self, name: str, free: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
        found = tuple(free[usual] for usual in USUAL_NAMES[name].split() if usual in free)
        if len(found) > 1 and name in self._required:
            raise ValueError(
                f'"{found[0]}" and "{found[1]}" could each be the {name}; choose, as in VIDK_COLUMNS={name}={found[0]}'
            )
        if name == "choices" and not found:
            return {name: lettered} if (lettered := _lettered(free)) else {}
        return {name: found[:1]} if found else {}


def _lettered(free: Mapping[str, str]) -> tuple[str, ...]:
    """A column for each choice: A, B, C, or Option A, Option B."""
    for prefix in ("", "choice_", "option_"):
        if len(names := list(takewhile(free.__contains__, (prefix + letter for letter in ascii_lowercase)))) > 1:
            return tuple(free[name] for name in names)
    return ()


def _by_letter(answer: Any, choices: list[Any]) -> Any:
    """Beside a column for each choice, a letter names a column, even where the choices are letters too."""
    by_letter = dict(zip(ascii_uppercase, choices, strict=False))
    return [by_letter[answer]] if isinstance(answer, str) and by_letter.get(answer) not in (None, "") else answer


def _listed(header: Sequence[str]) -> str:
    names = [f'"{column[:40]}"' for column in header if column]
    return ", ".join([*names[:30], "..."] if len(names) > 30 else names) or "none"
