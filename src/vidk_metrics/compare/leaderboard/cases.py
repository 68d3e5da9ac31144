"""Figure 4: a bounded sample of questions, with every model's reply."""

from collections.abc import Mapping
from typing import Any

from vidk_metrics.compare.leaderboard.board import Board, Column
from vidk_metrics.compare.runs import ordered
from vidk_metrics.markup import one_line
from vidk_metrics.rates import outcome
from vidk_metrics.records import Row

TEXT = 300
"""Characters that are kept of a question or a reply."""


def sample_cases(board: Board, thumbnails: Mapping[str, str], limit: int) -> dict[str, Any]:
    """Half of `limit` goes to the ranked task, and the others share the rest."""
    columns = sorted((c for c in board.columns if c.scoring != "logprob"), key=lambda c: c.name != board.ranked_on)
    others = limit // 2 // (len(columns) - 1) if len(columns) > 1 else 0
    shares = [limit - others * (len(columns) - 1)] + [others] * len(columns)
    tasks = [task for column, share in zip(columns, shares, strict=False) if (task := _task(board, column, share))]
    used = {case["image"] for task in tasks for case in task["cases"]}
    return {"tasks": tasks, "pictures": {name: data for name, data in thumbnails.items() if name in used}}


def _task(board: Board, column: Column, limit: int) -> dict[str, Any] | None:
    entries = [entry for entry in board.models if entry.kind != "control" and column.name in entry.results]
    runs = [ordered(entry.results[column.name].run) for entry in entries]
    # Keys are digests, so the first rows are a random sample, and the same one for each prompt.
    shown = [rows for rows in list(zip(*runs, strict=True))[:limit] if any(row.question for row in rows)]
    if not shown:
        return None
    return {
        "name": column.name,
        "total": len(runs[0]),
        "models": [e.name for e in entries],
        "cases": list(map(_case, shown)),
    }


def _case(rows: tuple[Row, ...]) -> dict[str, Any]:
    asked = next(row for row in rows if row.question)
    return {
        "id": one_line(asked.id, 60),
        "question": one_line(asked.question, TEXT),
        "choices": [one_line(choice, 80) for choice in asked.choices],
        "gold": one_line(", ".join(asked.answers[:4]), TEXT),
        "category": one_line(asked.category or "", 60),
        "image": asked.image,
        "replies": [
            {
                "text": None if row.response is None else one_line(row.response, TEXT),
                "verdict": row.verdict,
                "outcome": outcome(row) if row.known is not None else row.verdict,
                "known": row.known,
                "mastery": row.mastery,
            }
            for row in rows
        ],
    }
