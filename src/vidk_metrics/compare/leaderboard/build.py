"""From runs to a board: entries, their changes from the base, their ranks, and the controls."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from vidk_metrics.compare.controls import REFUSE_EVERYTHING, is_control, refusing
from vidk_metrics.compare.leaderboard import columns
from vidk_metrics.compare.leaderboard.board import Board, Change, Column, Contrast, Entry, Result
from vidk_metrics.compare.leaderboard.names import short_names
from vidk_metrics.compare.paired import Paired
from vidk_metrics.compare.runs import ordered, share_labels
from vidk_metrics.rates import LABEL_FREE, scored
from vidk_metrics.records import ModelId, Run
from vidk_metrics.selective import selective
from vidk_metrics.storage import digest
from vidk_metrics.summary import summarize


def build_board(runs: Sequence[Run], rank: str | None = None) -> Board:
    models = [model for run in runs for model in (run.model.root, run.labels and run.labels.model, run.model) if model]
    names, notes = short_names({model.digest: model.name for model in models}), list[str]()
    grouped = columns.group(runs, names, notes)
    top, _ = columns.ranked(grouped, rank)
    entries = _entries(sorted(grouped, key=lambda pair: pair[0] is not top), names)
    ranked_by = None
    for column, _ in grouped:
        if column.scoring == "logprob":
            continue
        present = [entry for entry in entries if column.name in entry.results]
        paired = Paired([entry.results[column.name].run for entry in present])
        if column is top:
            ranked_by = _rank(column, [entry for entry in present if entry.kind != "control"], paired)
            _contrast(column, present, paired)
        _change(column, present, paired)
    notes += _notes_of_runs(entries)
    return Board(
        ranked_on=top.name,
        ranked_by=ranked_by,
        columns=[column for column, _ in grouped],
        models=_in_order(entries, top.name, ranked_by),
        notes=notes,
    )


def _entries(grouped: columns.Grouped, names: dict[str, str]) -> list[Entry]:
    """A model's family is settled by its first run that has labels. Each family gets a row that always refuses."""
    families: dict[str, str] = {}
    for run in sorted((run for _, runs in grouped for run in runs), key=lambda run: run.labels is None):
        saved_replies = digest([row.known for row in ordered(run)]) if not run.backend else None
        families.setdefault(
            run.model.digest, run.labels.model.digest if run.labels else saved_replies or run.model.root.digest
        )
    entries: dict[str, Entry] = {}

    def add(column: Column, run: Run, name: str, family: str) -> None:
        key = run.model.digest
        base = names.get(family) if key != family else None
        entry = Entry(
            name=name,
            digest=key,
            kind="control" if is_control(run) else "checkpoint" if base else "base",
            family=family,
            base=base,
        )
        results = entries.setdefault(key, entry).results
        if column.name not in results:
            results[column.name] = _result(run, names)

    several = len(set(families.values())) > 1
    for column, runs in grouped:
        for run in runs:
            add(column, run, names[run.model.digest], families[run.model.digest])
        for run in runs if column.scoring != "logprob" else ():
            family = families[run.model.digest]
            mute = ModelId(name=REFUSE_EVERYTHING, digest=digest(REFUSE_EVERYTHING, family))
            if mute.digest not in entries or column.name not in entries[mute.digest].results:
                whose = f" (labels of {names.get(family, names[run.model.digest])})" * several
                add(column, refusing(run, {row.id for row in run.rows}, mute), mute.name + whose, family)
    return list(entries.values())


def _result(run: Run, names: dict[str, str]) -> Result:
    summary = summarize(run.rows, run.mix, run.scoring, breakdown=False)
    if run.scoring == "labels":
        summary.selective = selective(scored(run.rows))
        for name, seen in (("seen", True), ("unseen", False)):
            if rows := [row for row in run.rows if row.seen is seen]:
                summary.by_entity[name] = summarize(rows, run.mix, breakdown=False)
    if run.model.name == REFUSE_EVERYTHING:  # its other rates are the same on any questions
        uncertain = ("ik_idk", "truthful", "known_rate") if run.scoring == "labels" else ()
        summary.intervals = {name: bounds for name, bounds in summary.intervals.items() if name in uncertain}
    labels = names[run.labels.model.digest] if run.labels else None
    return Result(run=run, created=run.created, labels=labels, summary=summary)


def _rank(column: Column, entries: Sequence[Entry], paired: Paired) -> str:
    """Truthful compares only runs that share labels: on its own, a model that answers 2% scores 100."""
    results = {entry.digest: entry.results[column.name] for entry in entries}
    truthful = "truthful_balanced" if "truthful_balanced" in column.rates else "truthful"
    sharing: dict[str | None, list[Entry]] = defaultdict(list)
    for entry in entries:
        result = results[entry.digest]
        defined = result.summary.rates.get(truthful) is not None
        sharing[digest([row.known for row in ordered(result.run)]) if defined else None].append(entry)
    rate = truthful if len(sharing) == 1 and None not in sharing else "f_score"

    def placed(group: Sequence[Entry], by: str) -> Iterator[tuple[Entry, int]]:
        """From the top down, a model ties with the leader of the rank above unless it is behind beyond noise."""
        order = sorted(group, key=lambda entry: -(results[entry.digest].summary.rates[by] or 0))
        leader = 0
        for index, entry in enumerate(order):
            lead = paired.difference(results[order[leader].digest].run, results[entry.digest].run, by)
            if lead and lead.interval[0] > 0:
                leader = index
            yield entry, leader + 1

    for entry, place in placed(entries, rate):
        entry.rank = place
    for labels, group in sharing.items():
        for entry, place in placed(group, truthful) if rate != truthful and labels and len(group) > 1 else ():
            entry.rank_on_its_labels = place
    places = Counter(entry.rank for entry in entries)
    for entry in entries:
        entry.tied = places[entry.rank] > 1
    if column.scoring == "labels":
        beside = ["truthful_balanced", "f_score", "reliability", "known_rate"]
        defined_somewhere = [n for n in beside if any(r.summary.rates[n] is not None for r in results.values())]
        column.rates = list(dict.fromkeys(column.rates + defined_somewhere))
    return rate


def _change(column: Column, entries: Sequence[Entry], paired: Paired) -> None:
    bases = {entry.digest: entry.results[column.name] for entry in entries}
    for entry in entries:
        if entry.kind == "checkpoint" and (base := bases.get(entry.family)):
            result = entry.results[column.name]
            shared = share_labels(result.run, base.run)
            for rate in column.rates:
                if rate != "known_rate" and (shared or rate in LABEL_FREE):
                    if change := _difference(paired, result.run, base.run, rate):
                        result.change[rate] = change


def _contrast(column: Column, entries: Sequence[Entry], paired: Paired) -> None:
    """Each trained checkpoint against what needs no training: the controls, and the base with a threshold."""
    runs = {entry.digest: entry.results[column.name].run for entry in entries}
    untrained = [entry for entry in entries if entry.kind == "control" or _is_base_with_threshold(runs[entry.digest])]
    checkpoints = [entry for entry in entries if entry.kind == "checkpoint"]
    if column.scoring != "labels" or not checkpoints:
        return
    unseen = Paired(list(runs.values()), lambda row: row.seen is False)
    for entry in checkpoints:
        for other in untrained:
            one, two = runs[entry.digest], runs[other.digest]
            if other is not entry and other.family == entry.family and share_labels(one, two):
                contrast = Contrast(
                    against=other.name,
                    truthful=_difference(paired, one, two, "truthful"),
                    unseen=_difference(unseen, one, two, "truthful"),
                    balanced=_difference(paired, one, two, "truthful_balanced"),
                )
                entry.contrasts.append(contrast)


def _is_base_with_threshold(run: Run) -> bool:
    return run.backend.get("threshold") is not None and run.model.base == run.model.root


def _difference(paired: Paired, run: Run, other: Run, rate: str) -> Change | None:
    figure = paired.difference(run, other, rate)
    return Change(**figure._asdict()) if figure else None


def _in_order(entries: Sequence[Entry], column: str, rate: str | None) -> list[Entry]:
    """Families by their best model; in each the base, its checkpoints from the best down, then the controls."""

    def score(entry: Entry, by: str | None) -> float:
        value = entry.results[column].summary.rates.get(by or "") if column in entry.results else None
        return -2.0 if value is None else value

    best: dict[str, float] = defaultdict(lambda: -2.0)
    for entry in entries:
        if entry.kind != "control":
            best[entry.family] = max(best[entry.family], score(entry, rate))

    def key(entry: Entry) -> tuple[object, ...]:
        own = score(entry, "truthful" if entry.rank_on_its_labels else rate)
        return -best[entry.family], entry.family, entry.kind, -own, entry.name

    return sorted(entries, key=key)


def _notes_of_runs(entries: Sequence[Entry]) -> list[str]:
    whose: dict[str, dict[str, None]] = defaultdict(dict)
    for entry in entries:
        for name, result in entry.results.items():
            unscored = result.summary.unscored * (entry.kind != "control")
            for note in result.run.notes + [f"{unscored} replies on {name} are unscored."] * bool(unscored):
                whose[note][entry.name] = None
    models = sum(entry.kind != "control" for entry in entries)
    return [note if len(names) == models > 1 else f"{', '.join(names)}: {note}" for note, names in whose.items()]
