"""The subjects of photographs and paintings, from the files in `facts/`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import gcompris
from answers import MODEL_WRITTEN, parse_fact, read_facts, split_answers
from packages import GCOMPRIS, STELLARIUM
from PIL import Image
from records import Credit, Fact, Picture, Subject

CATEGORIES = ("landmarks", "paintings", "animals", "space", "objects")
_NOT_FACTS = ("entity", "pictures", "crop", "credit", "site", "by_picture")
_IN_CAPTIONS = ("name", "species", "breed", "artist")


def subjects(downloads: Path) -> Iterator[Subject]:
    for category in CATEGORIES:
        file = read_facts(category)
        for name, entry in file["subjects"].items():
            pictures = [_picture(downloads, category, picture, entry) for picture in entry["pictures"].split()]
            facts = [_fact(key, file["questions"], entry) for key in entry if key not in _NOT_FACTS]
            yield Subject(name, entry.get("entity", name), category, pictures, facts)


def _fact(key: str, questions: dict[str, str], entry: dict[str, Any]) -> Fact:
    question, notation = questions[key], entry[key]
    if key == "name" and "site" in entry:
        question, notation = questions["name_within_site"], f"{notation} | {entry['site']}"
    if key in ("name", "species") and "latin" in entry:
        notation = notation.replace(">", f"| {entry['latin']} >")
    if key in ("city", "state") and "country" in entry:
        notation = f"{notation} > {entry['country']}"
    if key in ("completed", "opened", "year", "born"):
        notation = f"{notation} > {notation // 10 * 10}s"
    package = STELLARIUM if "credit" in entry else GCOMPRIS
    source = f"{MODEL_WRITTEN}, from the picture and its title in {package}" if key in _IN_CAPTIONS else MODEL_WRITTEN
    by_picture = tuple(map(split_answers, entry.get("by_picture", ()))) if key == "name" else ()
    return replace(parse_fact(key, question, notation, source), by_picture=by_picture)


def _picture(downloads: Path, category: str, name: str, entry: dict[str, Any]) -> Picture:
    if name.startswith("stellarium/"):
        return _deep_sky(downloads, name.removeprefix("stellarium/"), **entry["credit"])
    if category == "paintings":
        picture = gcompris.painting(downloads, name, _artist(entry))
    else:
        picture = gcompris.photograph(downloads, name)
    image = picture.image
    if "crop" in entry:
        image = image.crop([round(share * side) for share, side in zip(entry["crop"], image.size * 2, strict=True)])
    ground = Image.new("RGBA", image.size, "black" if category == "space" else "white")
    return Picture(Image.alpha_composite(ground, image), picture.medium, picture.credit)


def _artist(entry: dict[str, Any]) -> str:
    return re.split(r" [|>]", entry["artist"])[0]


def _deep_sky(downloads: Path, stem: str, author: str, licence: str) -> Picture:
    path = f"nebulae/default/{stem}.png"
    image = Image.open(STELLARIUM.unpack(downloads) / "usr/share/stellarium" / path)
    return Picture(image, "photograph", Credit(author, licence, "Stellarium", f"{STELLARIUM}: {path}"))
