"""A stand-in for a hosted model, whose true score is known, to put a service's faults in front of."""

import re

from servers import choice
from support import evaluate, write_jsonl, write_picture

TRUE_RATES = {"ik_ik": 0.5, "ik_idk": 0.25, "idk_idk": 0.25, "known_rate": 0.5}


def write_numbered(folder, count):
    """Question n has the answer `Owl`. The model knows the even ones, and refuses half of the others."""
    rows = [{"id": n, "image": f"{n}.png", "question": f"What is thing {n}?", "answers": ["Owl"]} for n in range(count)]
    for n in range(count):
        write_picture(folder / f"{n}.png", n)
    return write_jsonl(folder / "questions.jsonl", rows)


def number(request):
    return int(re.search(r"thing (\d+)", request["messages"][-1]["content"][-1]["text"])[1])


def limit(request):
    return request.get("max_tokens") or request["max_completion_tokens"]


def texts(request):
    text = ("Owl", "I don't know", "Owl", "Teapot")[number(request) % 4]
    return [text + ".!"[(request.get("seed", 0) + n) % 2] for n in range(request.get("n", 1))]


def plain(request):
    return list(map(choice, texts(request)))


def score(url, arguments="", task="vidk_zeroshot", model="openai", **options):
    """The run and its rates."""
    found = evaluate([task], f"model=m,base_url={url},api_key=none,max_retries=1{arguments}", model, **options)["vidk"]
    return found["runs"][task], found["summaries"][task]


def true_rates(summary):
    return {name: summary[name] for name in TRUE_RATES} == TRUE_RATES and summary["unscored"] == 0
