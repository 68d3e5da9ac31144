"""Commands that judge saved replies: `score` and `agreement`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from vidk_tasks.cli import options as o


def score(
    file: Annotated[Path, Argument(help="JSONL or CSV: question, answers, response, and optionally known.")],
    out: Annotated[Path | None, Option(help="Write each row with its verdict to this JSONL file.")] = None,
    judge: o.JudgeName = None,
    limit: o.Limit = None,
    seed: o.Seed = 0,
    as_json: o.Json = False,
) -> None:
    """Judge saved replies, with no model loaded."""
    from vidk_metrics.graded import grade, graded_line, read_replies
    from vidk_metrics.judge import load_judge
    from vidk_metrics.storage import write_jsonl
    from vidk_metrics.summary import check_unscored, summarize
    from vidk_metrics.tables import seeded_sample
    from vidk_metrics.terminal import show_summary

    if out and out.suffix.lower() in (".csv", ".tsv"):
        raise BadParameter("a graded file is JSONL; give it a name that ends in .jsonl.", param_hint="--out")
    every = read_replies(file)
    o.refuse_to_overwrite(out, file)
    replies, grader = seeded_sample(every, limit, seed), load_judge(judge)
    rows, limited = grade(replies, grader), len(replies) < len(every)
    if out:
        write_jsonl(out, (graded_line(*pair, grader, limited) for pair in zip(replies, rows, strict=True)))
    check_unscored(rows, str(file))
    summary = summarize(rows, seed=seed)
    if as_json:
        return o.print_json({**summary.flat(), "judge": grader.name})
    show_summary(summary)


def agreement(
    file: Annotated[Path, Argument(help="As for `score`, with a label: correct, wrong or refusal.")],
    out: Annotated[Path | None, Option(help="Write the rows where the judge disagrees to this file.")] = None,
    judge: o.JudgeName = None,
    limit: o.Limit = None,
    seed: o.Seed = 0,
    as_json: o.Json = False,
) -> None:
    """Hold a judge against people's labels: agreement, Cohen's kappa and the confusion table."""
    from vidk_metrics.graded import grade, graded_line, read_replies
    from vidk_metrics.judge import load_judge
    from vidk_metrics.judge.agreement import compare, human_labels, show
    from vidk_metrics.storage import write_jsonl
    from vidk_metrics.tables import seeded_sample

    replies, grader = seeded_sample(read_replies(file, ("label",)), limit, seed), load_judge(judge)
    o.refuse_to_overwrite(out, file)
    labels = human_labels(file, [reply.fields for reply in replies])
    rows = grade(replies, grader)
    result = compare(labels, [row.verdict for row in rows])
    if out:
        cases = zip(replies, rows, labels, strict=True)
        write_jsonl(
            out, (graded_line(r, row, grader, True) for r, row, label in cases if not result.agree(label, row.verdict))
        )
    if as_json:
        return o.print_json({**result.model_dump(), "judge": grader.name})
    show(result, grader.name)
