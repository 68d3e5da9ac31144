"""Fitting a threshold on a built folder's validation split."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from vidk_metrics.errors import VidkError, warn
from vidk_metrics.judge import Judge
from vidk_metrics.rates import scored
from vidk_metrics.records import MAX_NEW_TOKENS, PAPER_MIX, Row
from vidk_metrics.summary import check_unscored, summarize
from vidk_metrics.tables import seeded_sample
from vidk_metrics.thresholds import NEVER, answers_needed, best_truthful, risk_controlled_threshold, withhold
from vidk_tasks.abstain.policy import Fit, Threshold
from vidk_tasks.engines.cached import CachedEngine
from vidk_tasks.evaluate.asking import Asking, judged_rows
from vidk_tasks.labels.choose import Labelling
from vidk_tasks.labels.probe import SEED, ProbeSettings
from vidk_tasks.prompts import Kind, prompt_for
from vidk_tasks.settings import Settings
from vidk_tasks.sources import load
from vidk_tasks.sources.manifest import read_manifest


def calibrate(
    folder: Path,
    cached: CachedEngine,
    judge: Judge,
    settings: Settings,
    kinds: Sequence[Kind],
    risk: float | None = None,
    balanced: bool = False,
    with_train: bool = False,
    limit: int | None = None,
    seed: int = SEED,
) -> Threshold:
    """For the best Truthful or, given `risk`, for the most answers that keep that promise."""
    engine, manifest = cached.engine, read_manifest(folder)
    engine.follow(manifest.probe)
    training = engine.training
    if with_train and engine.id.base:
        raise VidkError(f"{engine.id.name} is trained, so --with-train could fit on rows that it has learnt.")
    if training and training.data != manifest.digest:
        warn(f"{engine.id.name} was trained on another folder, which may share questions with this one.")
    splits = [name for name in ("val", "train")[: 1 + with_train] if manifest.splits[name].rows]
    if not splits:
        raise VidkError(f"{folder} has no validation rows to fit on; build it with a larger --val.")
    sources = [load(str(folder), split) for split in splits]
    questions = seeded_sample([question for source in sources for question in source.questions], limit, seed)
    sources[0].check(questions)
    prompts = [prompt_for(kind, settings, [manifest.probe]) for kind in kinds]
    probe = ProbeSettings(seed=seed, suffix=prompts[0].suffix, max_new_tokens=prompts[0].max_new_tokens)
    labelling = Labelling(sources[0], questions, cached, judge, probe, settings.labels)
    judge.corrections.require_unambiguous(questions)
    judge.check()
    _, labels, notes = labelling.labels()

    fits, refusals = {}, []
    for prompt in prompts:
        samples = [sample for [sample] in Asking(cached, prompt, questions).replies().groups]
        rows = judged_rows(questions, samples, labels, judge.with_refusals(prompt.refusals))
        check_unscored(rows, f"{folder} ({prompt.kind})")
        rows = scored(rows)
        cut = (
            best_truthful(rows, PAPER_MIX if balanced else None)
            if risk is None
            else risk_controlled_threshold(rows, risk)
        )
        if cut is None:
            refusals.append(_cannot_promise(rows, risk or 0.0, prompt.kind))
            continue
        if cut == NEVER:
            warn(f"With the {prompt.kind} prompt, refusing everything has the best Truthful on these rows.")
        rates = summarize([withhold(row, cut) for row in rows], breakdown=False).rates
        fits[prompt.kind] = Fit(confidence=cut, prompt=prompt.record(), rates=rates)
    if not fits:
        raise VidkError(refusals[0])
    threshold = Threshold(
        model=engine.id,
        suffix=probe.suffix,
        max_new_tokens=probe.max_new_tokens or MAX_NEW_TOKENS,
        image_splitting=engine.image_splitting,
        max_pixels=engine.max_pixels,
        judge=judge.name,
        risk=risk,
        balanced=balanced,
        data=manifest.digest,
        splits=splits,
        rows=len(questions),
        known_rate=sum(bool(label.known) for label in labels) / len(labels),
        curated=manifest.curated,
        fits=fits,  # type: ignore[arg-type]
    )
    for note in notes + refusals + threshold.caveats(manifest.digest, None):
        warn(note)
    return threshold


def _cannot_promise(rows: Sequence[Row], risk: float, kind: str) -> str:
    largest = max(Counter(row.cluster for row in rows).values())
    together = f", as up to {largest} rows share an entity" if largest > 1 else ""
    return (
        f"{len(rows):,} rows, {sum(row.verdict == 'correct' for row in rows):,} of them answered correctly, are "
        f"too few to promise at most {100 * risk:g}% wrong with the {kind} prompt: that takes at least "
        f"{answers_needed(risk, largest):,} confident answers with none wrong{together}; add rows or raise --risk."
    )
