"""Which split each entity is in, and which entities make `open-mini`."""

import hashlib
from collections import Counter, defaultdict
from typing import Any

SHARES = {"train": 0.55, "val": 0.10, "test": 0.35}
MINI_ROWS = 200

Row = dict[str, Any]


def assign_splits(rows: list[Row], fixed: dict[str, str]) -> dict[str, str]:
    """Entities in `fixed` stay where they are. Each other one joins the split that its categories lack most."""
    entities = _by_entity(rows)
    splits = {entity: fixed[entity] for entity in entities if entity in fixed}
    counts = Counter((row["category"], splits[row["entity"]]) for row in rows if row["entity"] in splits)
    for entity, owned in entities.items():
        if entity not in splits:
            filled = {split: sum(counts[row["category"], split] for row in owned) / SHARES[split] for split in SHARES}
            splits[entity] = min(filled, key=filled.__getitem__)
            counts.update((row["category"], splits[entity]) for row in owned)
    return splits


def choose_mini(rows: list[Row], splits: dict[str, str]) -> set[str]:
    """Whole test entities, in the categories' proportions. Those with more rows a picture go first, to save time."""
    test = [row for row in rows if splits[row["entity"]] == "test"]
    room = {name: MINI_ROWS * count / len(test) for name, count in Counter(row["category"] for row in test).items()}
    chosen = set()
    for entity, owned in sorted(_by_entity(test).items(), key=lambda item: -_rows_a_picture(item[1])):
        counts = Counter(row["category"] for row in owned)
        if all(room[category] >= count / 2 for category, count in counts.items()):
            chosen.add(entity)
            for category, count in counts.items():
                room[category] -= count
    return chosen


def _rows_a_picture(rows: list[Row]) -> float:
    return len(rows) / len({row["image"] for row in rows})


def _by_entity(rows: list[Row]) -> dict[str, list[Row]]:
    """In an order that has nothing to do with the entities' names or fame."""
    entities = defaultdict(list)
    for row in rows:
        entities[row["entity"]].append(row)
    return dict(sorted(entities.items(), key=lambda item: hashlib.sha256(item[0].encode()).digest()))
