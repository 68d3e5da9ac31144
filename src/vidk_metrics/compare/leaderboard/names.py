"""Short names that stay distinct."""

import re
from collections import Counter
from collections.abc import Mapping


def short_names(names: Mapping[str, str]) -> dict[str, str]:
    """By digest: the fewest trailing folders that tell a name from the others, else the digest too."""
    parts = {name: re.split(r"(?<!<)[/\\]", name.strip("/")) for name in names.values()}

    def shortest(name: str) -> str:
        for length in range(1, len(parts[name]) + 1):
            tail = parts[name][-length:]
            says_little = length == 1 and re.fullmatch(r"checkpoint-\d+", tail[0])
            if not says_little and all(other == name or parts[other][-length:] != tail for other in parts):
                return "/".join(tail)
        return name

    short = {digest: shortest(name) for digest, name in names.items()}
    uses = Counter(short.values())
    return {digest: name if uses[name] == 1 else f"{name} ({digest[:6]})" for digest, name in short.items()}
