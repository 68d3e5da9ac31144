"""§3.1 from end to end: select, probe, split, pair."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vidk_metrics.errors import VidkError
from vidk_metrics.judge import Judge
from vidk_metrics.storage import Journal, cache_dir, digest
from vidk_tasks import parallel
from vidk_tasks.build import folder, split
from vidk_tasks.build.collect import Collected, collect
from vidk_tasks.build.pairs import pair
from vidk_tasks.build.select import Selector, dropped_for
from vidk_tasks.build.settings import BuildSettings
from vidk_tasks.engines import Engine
from vidk_tasks.labels.probe import Label, Prober
from vidk_tasks.parallel import in_batches
from vidk_tasks.sources.manifest import Manifest, read_manifest
from vidk_tasks.sources.questions import Question, Source

Labelled = list[tuple[Question, Label]]


def build(
    source: Source,
    out: Path,
    engine: Engine,
    judge: Judge,
    settings: BuildSettings,
    selector: Engine | None = None,
    overwrite: bool = False,
) -> Manifest:
    """Write the folder, or finish it. All model work is kept in the cache, so nothing is done twice."""
    if source.built and source.built.resolve() == out.resolve():
        raise VidkError(f"{out} is the source itself; choose another --out.")
    # An order by content, so that mending or removing one row does not move the others.
    order = sorted(source.questions, key=lambda q: digest(settings.probe.seed, q.image.name, q.question))
    if split.sizes(len(order), settings.asked) is None:
        raise VidkError(f"{source.name} has {len(order):,} rows, too few for the splits; lower their sizes.")
    total = sum(split.wanted(settings.asked).values())
    source.require_images(order)
    _contents(source, order[:total])
    prober = Prober(engine, judge, settings.probe)
    fingerprint = {
        "model": engine.id.root.digest,
        "questions": digest(
            [
                (q.id, q.key_with(q.image.digest if n < total else q.image.name), q.entity, q.category, q.extra)
                for n, q in enumerate(order)
            ]
        ),
        "selector": selector.id.digest if selector else None,
        **settings.model_dump(exclude={"probe"}),
        **prober.source.settings,
    }
    finished = folder.is_finished(out, fingerprint, overwrite)
    if not parallel.gather(finished)[0]:
        if parallel.rank() == 0:
            folder.begin(out, fingerprint)
        need = split.quota(total, settings.known_share)
        found = collect(order, need, prober, Selector(selector) if selector else None)
        notes = source.notes + prober.review()
        pool, sizes = _pool(found, settings)
        pictures = _contents(source, [question for question, _ in pool])
        if parallel.rank() == 0:
            rows = _rows(pool, pictures, sizes, settings)
            stages = _stages(source, found, pool, rows, selector)
            notes += _shortfalls(found, stages, sizes, settings)
            folder.write(out, rows, found, prober.source, source.name, fingerprint, stages, notes)
        parallel.gather(None)
    return read_manifest(out)


def _contents(source: Source, questions: Sequence[Question]) -> list[str]:
    """The digest of each question's pixels. Reading them also finds a broken picture before the model does."""
    journal, keys = Journal(cache_dir() / "pictures"), [question.image.digest for question in questions]

    def read(batch: list[int]) -> dict[str, str]:
        contents = {}
        for index in batch:
            with source.naming(questions[index]):
                contents[keys[index]] = questions[index].image.content()
        journal.update(contents)
        return contents

    stored = in_batches(keys, journal, read, 256, "Reading pictures" if len(keys) > 2000 else None)
    return [stored[key] for key in keys]


def _pool(found: Collected, settings: BuildSettings) -> tuple[Labelled, dict[str, int]]:
    """The first rows that give the mix, and the sizes of the splits."""
    share, have = settings.known_share, Counter(label.known for _, label in found.labelled)
    rows = len(found.labelled)
    while share is not None and not split.quota(rows, share) <= have:
        rows -= 1
    sizes = split.sizes(rows, settings.asked)
    if sizes is None or (share is not None and not (have[True] and have[False])):
        dropped = found.looked_at - len(found.labelled)
        selector = f"the selector dropped {dropped:,}, " if dropped else ""
        remedy = "use --known-share natural or another share, " if share else ""
        raise VidkError(
            f"Of {found.looked_at:,} rows, {selector}{have[True]:,} are Known and {have[False]:,} Unknown, "
            f"which gives {rows:,}{f' at {share:.0%} Known' if share else ''}: too few for the splits; "
            f"{remedy}lower --train, --val and --test, or add questions."
        )
    room, pool = split.quota(sum(sizes.values()), share), []
    for question, label in found.labelled:
        if room[kind := None if share is None else label.known] > 0:
            room[kind] -= 1
            pool.append((question, label))
    return pool, sizes


def _rows(pool: Labelled, pictures: list[str], sizes: dict[str, int], settings: BuildSettings) -> list[folder.Built]:
    """Rows without a label are split too and only then dropped: a natural split does not depend on the model."""
    share = settings.known_share
    items = [
        split.Item(picture, question.entity, None if share is None else label.known)
        for picture, (question, label) in zip(pictures, pool, strict=True)
    ]
    names = split.split(items, sizes, share, settings.probe.seed)
    return [
        folder.Built(name, question, label, pair(question, label, settings.chosen == "gold"))
        for name, (question, label) in zip(names, pool, strict=True)
        if label.known is not None
    ]


def _stages(
    source: Source, found: Collected, pool: Labelled, rows: list[folder.Built], selector: Engine | None
) -> dict[str, dict[str, Any]]:
    def stage(count: int, dropped: dict[str, int], **more: Any) -> dict[str, Any]:
        return {"rows": count, "dropped": {reason: n for reason, n in dropped.items() if n}, **more}

    labels = Counter(label.known for _, label in found.labelled)
    surplus = labels - Counter(label.known for _, label in pool)
    reasons = Counter(reason for _, findings in found.findings if (reason := dropped_for(findings)))
    unread = {"image missing": source.skipped, "not needed": len(source.questions) - found.looked_at}
    return {
        "read": stage(len(source.questions) + source.skipped, unread),
        "select": stage(found.looked_at, reasons, model=selector.id.name)
        if selector
        else stage(found.looked_at, {}, skipped="no selector was named"),
        "probe": stage(labels.total(), {"unscored": labels[None]}, known=labels[True], unknown=labels[False]),
        "mix": stage(labels[True] + labels[False], {"surplus Known": surplus[True], "surplus Unknown": surplus[False]}),
        "pair": stage(len(rows), {}, sft_only=sum(row.pair.rejected is None for row in rows)),
    }


def _shortfalls(
    found: Collected, stages: dict[str, dict[str, Any]], sizes: dict[str, int], settings: BuildSettings
) -> list[str]:
    notes, probe = [], stages["probe"]
    if unparsable := stages["select"]["dropped"].get("unparsable"):
        notes.append(
            f"The selector's output could not be read on {unparsable:,} of {found.looked_at:,} rows, which were "
            f"left out; {folder.SELECTION} has what it said."
        )
    if settings.known_share and sizes != split.wanted(settings.asked) and stages["mix"]["dropped"]:
        notes.append(
            f"{probe['known']:,} rows are Known and {probe['unknown']:,} Unknown, so {settings.known_share:.0%} "
            f"Known leaves {sum(sizes.values()):,}; --known-share natural keeps every row."
        )
    return notes
