"""What the benchmark is made of."""

from dataclasses import dataclass

from PIL import Image


@dataclass(frozen=True)
class Credit:
    author: str
    licence: str
    source: str
    """Where the package says that the picture came from."""
    package: str


@dataclass(frozen=True)
class Picture:
    image: Image.Image
    medium: str
    """`photograph`, `painting` or `drawing`."""
    credit: Credit


@dataclass(frozen=True)
class Fact:
    key: str
    """Names the wording of the question, and ends the row's id."""
    question: str
    answers: list[str]
    broader: list[str]
    source: str
    by_picture: tuple[list[str], ...] = ()
    """Further answers that hold for only one picture, in the pictures' order."""

    @property
    def kind(self) -> str:
        return "naming" if self.key in ("name", "species", "breed") else "knowledge"


@dataclass(frozen=True)
class Subject:
    """Pictures of one thing, and the facts that hold for all of them."""

    name: str
    """Names the picture files. It is the entity, unless that has two subjects."""
    entity: str
    category: str
    pictures: list[Picture]
    facts: list[Fact]
