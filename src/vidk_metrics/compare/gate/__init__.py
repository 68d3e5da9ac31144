"""Did a checkpoint get worse?"""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from vidk_metrics.compare.gate import noise
from vidk_metrics.compare.gate.result import Check, GateResult, Worse
from vidk_metrics.compare.runs import latest_by_task, ordered, require_comparable
from vidk_metrics.errors import VidkError
from vidk_metrics.rates import outcome
from vidk_metrics.records import Row, Run
from vidk_metrics.summary import check_unscored, summarize
from vidk_metrics.terms import TERMS, number

__all__ = ["GateResult", "VidkError", "gate"]

_TOLERANCES = {"truthful": "truthful", "correct": "ik_ik", "wrong": "hallucination"}


class _Watch(NamedTuple):
    rate: str
    counts: Callable[[Row], bool]
    worse: int
    """The direction in which it must not move."""
    control: bool = False


def gate(
    candidate: str | Path,
    baseline: str | Path | None = None,
    *,
    tolerance: Mapping[str, float] | None = None,
    floors: Mapping[str, float] | None = None,
    ceilings: Mapping[str, float] | None = None,
    max_detectable: float | None = None,
    seed: int = 0,
) -> GateResult:
    """Hold a run against a baseline, against limits, or both. Raises `VidkError` if it cannot tell.

    `tolerance` has the keys `truthful`, `correct` and `wrong`. A limit's key is `rate` or `task:rate`. All
    values are fractions.
    """
    if baseline is not None and Path(baseline) == Path():  # as an unset variable gives
        raise VidkError("The baseline has no name; give its file or folder.")
    runs, earlier = latest_by_task(Path(candidate)), latest_by_task(Path(baseline)) if baseline else {}
    for side, found in (("The candidate", runs), ("The baseline", earlier)):
        for task, run in found.items():
            check_unscored(run.rows, f"{side}'s {task}")
    if (tolerance or max_detectable is not None) and not baseline:
        raise VidkError("A tolerance or a detectable drop needs a baseline to compare with.")
    checks, worse = _compare(runs, earlier, _tolerances(tolerance or {}), seed)
    checks += [*_limits(runs, floors or {}, "at least"), *_limits(runs, ceilings or {}, "at most")]
    if not checks:
        raise VidkError("There is nothing to check; give a baseline with judged replies, a floor or a ceiling.")
    result = GateResult(checks=checks, worse=worse, notes=list(_notes(runs, earlier)))
    if result.passed and (blind := [check for check in checks if check.worsened and check.detectable is None]):
        raise VidkError(
            f"{blind[0].task}: {blind[0].rate} went from {blind[0].baseline:.1%} to {blind[0].candidate:.1%}, but the "
            "questions are too few, or about too few entities, to tell any change from noise; add questions."
        )
    if max_detectable is not None and (result.detectable or 2) > _fraction("max_detectable", max_detectable):
        reach = f"only drops of {100 * result.detectable:.1f} points or more" if result.detectable else "no drop"
        if result.passed:  # a regression that was found stands, however small the test
            raise VidkError(f"These questions can detect {reach}, not {100 * max_detectable:g}; add questions.")
    return result


def _compare(
    runs: Mapping[str, Run], earlier: Mapping[str, Run], tolerances: Mapping[str, float], seed: int
) -> tuple[list[Check], list[Worse]]:
    checks, harms, worse = [], [], dict[tuple[str, str], tuple[Row, Row]]()
    for task, before in earlier.items():
        if task not in runs:
            raise VidkError(f"The baseline has {task} and the candidate does not; run it with that task too.")
        require_comparable(runs[task], before)
        every = zip(ordered(before), ordered(runs[task]), strict=True)
        pairs = [(old, new) for old, new in every if "unscored" not in (old.verdict, new.verdict)]
        for watch in _watches(before):
            if not (mine := [(old, new) for old, new in pairs if new.control == watch.control]):
                continue
            values = [watch.worse * (watch.counts(new) - watch.counts(old)) for old, new in mine]
            allowed = tolerances.get("ik_ik" if watch.control else watch.rate, 0.0)
            harms.append(noise.Harm(values, [new.cluster for _, new in mine], allowed))
            was, now = (sum(map(watch.counts, side)) / len(mine) for side in zip(*mine, strict=True))
            rule = f"must not {'rise' if watch.worse > 0 else 'drop'}" + f" by over {100 * allowed:g}" * (allowed > 0)
            checks.append(Check(task=task, rate=watch.rate, rule=rule, passed=True, candidate=now, baseline=was))
            checks[-1].worsened = sum(values) > round(allowed * len(values), 9)
            worse |= {(task, pair[1].id): pair for pair, value in zip(mine, values, strict=True) if value > 0}
    for check, harm, p_value in zip(checks, harms, noise.p_values(harms, seed) if harms else [], strict=True):
        check.p_value, check.detectable = p_value, noise.detectable(harm, len(harms))
        check.passed = p_value > noise.LEVEL or check.candidate == check.baseline
    cases = [
        Worse(task=task, was=old.verdict, now=new.verdict, **new.model_dump(include=set(Worse.model_fields)))
        for (task, _), (old, new) in worse.items()
    ]
    return checks, sorted(cases, key=lambda case: (case.now != "wrong", case.was != "correct", case.task, case.id))


def _watches(run: Run) -> Iterator[_Watch]:
    """Refusing everything can raise Truthful, and Truthful does not see a Known question go from refused to wrong."""
    if run.scoring == "logprob":
        return
    if run.scoring == "refusal":
        yield _Watch("truthful", lambda row: row.verdict == "refusal", -1)
        yield _Watch("answerable_refusal_rate", lambda row: row.verdict == "refusal", +1, control=True)
    elif _is_labelled(run):
        yield _Watch("truthful", lambda row: outcome(row) in ("ik_ik", "ik_idk"), -1)
    yield _Watch("ik_ik", lambda row: row.verdict == "correct", -1)
    yield _Watch("hallucination", lambda row: row.verdict == "wrong", +1)


def _is_labelled(run: Run) -> bool:
    return all(row.known is not None for row in run.rows if row.verdict != "unscored")


def _tolerances(given: Mapping[str, float]) -> dict[str, float]:
    if unknown := [name for name in given if _TOLERANCES.get(name, name) not in _TOLERANCES.values()]:
        raise VidkError(f'"{unknown[0]}" has no tolerance; use {", ".join(_TOLERANCES)}.')
    return {_TOLERANCES.get(name, name): _fraction(name, value) for name, value in given.items()}


def _limits(runs: Mapping[str, Run], limits: Mapping[str, float], rule: str) -> Iterator[Check]:
    for key, limit in limits.items():
        only, _, rate = key.rpartition(":")
        if rate not in TERMS:
            raise VidkError(f'"{rate}" is not a rate; use one of {", ".join(TERMS)}.')
        if TERMS[rate].percent:
            _fraction(key, abs(limit) if rate == "reliability" else limit)
        chosen = {task: run for task, run in runs.items() if only in ("", task)}
        summaries = {task: summarize(run.rows, run.mix, run.scoring, breakdown=False) for task, run in chosen.items()}
        if not any(rate in summary.rates for summary in summaries.values()):
            raise VidkError(f"The candidate has no {key}; its tasks are {', '.join(runs)}.")
        for task, summary in summaries.items():
            if rate in summary.undefined:
                raise VidkError(f"The candidate's {rate} on {task} is undefined: {summary.undefined[rate]}.")
            if (value := summary.rates.get(rate)) is not None:
                passed = round(value - limit, 12) * (1 if rule == "at least" else -1) >= 0
                yield Check(task=task, rate=rate, rule=f"{rule} {number(rate, limit)}", passed=passed, candidate=value)


def _fraction(name: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise VidkError(f"{name} is a fraction from 0 to 1, not {value:g}; 5 points are 0.05, or 5% in a command.")
    return value


def _notes(runs: Mapping[str, Run], earlier: Mapping[str, Run]) -> Iterator[str]:
    for side, found in (("candidate", runs), ("baseline", earlier)):
        for task, run in found.items():
            if run.scoring != "logprob" and (unscored := sum(row.verdict == "unscored" for row in run.rows)):
                yield f"{task}: {unscored:,} of the {side}'s {len(run.rows):,} replies are unscored, and left out."
    for task, run in runs.items():
        if run.data.demo or run.data.limited:
            yield f"{task} was run {'on the demo' if run.data.demo else 'with --limit'}."
        if earlier and (task not in earlier or run.scoring == "logprob"):
            yield f"{task} was not compared: {'it has no replies' if task in earlier else 'the baseline lacks it'}."
        elif earlier:
            if run.scoring == "labels" and not _is_labelled(run):
                yield f'{task} has rows without a "known" label, so Truthful was not compared.'
            for name in ("name", "dtype", "image_splitting"):
                if (now := run.backend.get(name)) != (was := earlier[task].backend.get(name)):
                    yield f"{task}: the back end's {name} was {was} and is {now}, which may itself move replies."
