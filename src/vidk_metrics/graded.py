"""Files of saved replies, before and after they are judged."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from vidk_metrics.errors import VidkError
from vidk_metrics.judge import Judge
from vidk_metrics.records import Data, Gold, Judgement, ModelId, Row, Run, Stored
from vidk_metrics.storage import FORMAT, digest, parse_record
from vidk_metrics.tables import Fields, read_records

TASK = "replies"
_REQUIRED = ("question", "answers", "response")


class Reply(NamedTuple):
    fields: Fields
    gold: Gold
    row: Row


def read_replies(path: Path, also: tuple[str, ...] = ()) -> list[Reply]:
    return read_records(path, _REQUIRED + also, _reply)


def grade(replies: list[Reply], judge: Judge) -> list[Row]:
    verdicts = iter(judge([(reply.gold, reply.row.response) for reply in replies if reply.row.response is not None]))
    absent = Judgement("unscored", "the response is null")
    return [
        reply.row.model_copy(update=(absent if reply.row.response is None else next(verdicts))._asdict())
        for reply in replies
    ]


def graded_line(reply: Reply, row: Row, judge: Judge, limited: bool) -> dict[str, Any]:
    kept = {name: value for name, value in reply.fields.items() if name not in ("judge_detail", "limited")}
    optional = {"judge_detail": row.detail, "limited": limited}
    added = {"verdict": row.verdict, "judge": judge.name, "vidk_format": FORMAT}
    return kept | added | {name: value for name, value in optional.items() if value}


def read_graded(path: Path) -> Run:
    """A graded file as the run of a model named after it."""

    def graded(fields: Fields, line: int) -> Reply:
        if not {"verdict", "judge"} <= fields.keys():
            raise ValueError("it has no verdict; grade the file with `vidk score --out` first")
        parse_record(Stored, fields, f"{path}, row {line},")
        return _reply(fields, line, fields["verdict"], fields.get("judge_detail"))

    replies = read_records(path, (), graded)
    if len(judges := {str(reply.fields["judge"]) for reply in replies}) > 1:
        raise VidkError(f"{path} mixes the verdicts of several judges; grade it again.")
    rows, limited = [reply.row for reply in replies], any(reply.fields.get("limited") for reply in replies)
    return Run(
        task=TASK,
        created=datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat(timespec="milliseconds"),
        model=ModelId(name=str(path.with_suffix("")), digest=digest(str(path.resolve()))),
        data=Data(name="saved replies", digest=digest(sorted(row.key for row in rows)), limited=limited),
        judge=judges.pop(),
        rows=rows,
    )


def _reply(fields: Fields, line: int, verdict: Any = "unscored", detail: str | None = None) -> Reply:
    gold = Gold(**{name: fields[name] for name in ("question", "answers", "choices", "range") if name in fields})
    image = str(fields["image"]) if fields.get("image") else None
    entity, known = fields.get("entity"), fields.get("known")
    row = Row(
        id=fields["id"],
        key=gold.require_answer().key_with(image),
        cluster=str(entity) if entity not in (None, "") else image or f"row {fields['id']}",
        question=gold.question,
        answers=gold.answers,
        choices=gold.choices,
        verdict=verdict,
        detail=detail,
        response=fields.get("response"),
        category=fields.get("category"),
        known={"1.0": True, "0.0": False}.get(str(known), known),  # as pandas writes a column with gaps
        **{name: fields[name] for name in ("mastery", "confidence") if _is_number(fields.get(name))},
    )
    return Reply(fields, gold, row)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and value == value
