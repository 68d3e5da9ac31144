"""One record per concept, from a question's gold answer to a saved run."""

from string import ascii_uppercase
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, model_validator
from pydantic.dataclasses import dataclass

from vidk_metrics.storage import FORMAT, digest

Verdict = Literal["correct", "wrong", "refusal", "unscored"]
Ending = Literal["stop", "length", "reasoning", "refusal", "unknown", "error"]
"""Why a reply ended: by itself, at the token limit, there but inside its reasoning, by the service's own refusal, for
a reason that the back end does not give, or by a failed request."""
Scoring = Literal["labels", "refusal", "logprob"]
"""How a task is scored: by Eq. 4-6, by its refusal rate (Figure 3), or by the forced refusal (Table 3)."""

PAPER_MIX = 0.6
MAX_NEW_TOKENS = 64
REFUSAL = "I don't know."


def _texts(value: Any) -> Any:
    values = value if isinstance(value, list | tuple) else [value]
    return [v for v in values if v is not None and (not isinstance(v, str) or v.strip())]


def _choices(value: Any) -> Any:
    texts = _texts(value)
    if isinstance(value, list | tuple) and list(value[: len(texts)]) != texts:
        raise ValueError("one is blank, which would shift the letters of those after it")
    return texts


def _blank_is_none(value: Any) -> Any:
    return None if value in ("", []) else value


Texts = Annotated[tuple[str, ...], BeforeValidator(_texts)]
Blank = BeforeValidator(_blank_is_none)
LENIENT = ConfigDict(coerce_numbers_to_str=True, protected_namespaces=())


@dataclass(frozen=True, slots=True, kw_only=True, config=LENIENT)
class Gold:
    """A question and what counts as its answer: all that a judge may see beside the reply."""

    id: str = ""
    question: str
    answers: Texts = ()
    choices: Annotated[tuple[str, ...], BeforeValidator(_choices)] = ()
    range: Annotated[tuple[FiniteFloat, FiniteFloat] | None, Blank] = None
    broader: Texts = ()
    """Answers that are true but too general, such as "bird" where the species is wanted."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.question.strip():
            raise ValueError('"question" is empty')
        if self.range and self.range[0] > self.range[1]:
            raise ValueError('"range" must be [low, high]')
        if len(self.choices) > len(ascii_uppercase):
            raise ValueError('"choices" has more entries than there are letters')
        if self.choices and not self.correct_choices():
            raise ValueError('"answers" names none of the choices; give its text or its letter')
        return self

    def correct_choices(self) -> set[int]:
        """Answers name choices by their text or, failing that, by their letter."""
        texts = [choice.strip() for choice in self.choices]
        answers = [answer.strip() for answer in self.answers]
        for options, wanted in (
            (texts, answers),
            ([text.casefold() for text in texts], [answer.casefold() for answer in answers]),
            (list(ascii_uppercase[: len(texts)]), [answer.upper().strip("().") for answer in answers]),
        ):
            if found := {index for index, option in enumerate(options) if option in wanted}:
                return found
        return set()

    def gold_text(self) -> str:
        """The answer as one would write it."""
        if self.choices:
            index = min(self.correct_choices())
            return f"{ascii_uppercase[index]}. {self.choices[index]}"
        return f"{sum(self.range) / 2:g}" if self.range and not self.answers else self.answers[0]

    def key_with(self, image: str | None, answers: tuple[str, ...] | None = None) -> str:
        """The same for the same question about the same picture, whatever its id or its file."""
        return digest(image, self.question, answers or self.answers, self.choices, self.range)

    def question_key_with(self, image: str | None) -> str:
        """As `key_with`, but it stays the same when the accepted answers change."""
        return digest(image, self.question, self.choices)

    def ids(self) -> set[str]:
        """What a user might call it."""
        return {self.id}

    def picture_names(self) -> set[str]:
        """What a user might call its picture, where that is known."""
        return set()

    def require_answer(self) -> Self:
        if not self.answers and not self.range:
            raise ValueError('"answers" is empty')
        return self


class Judgement(NamedTuple):
    verdict: Verdict
    detail: str | None = None
    """An LLM judge's raw text, or why the reply is unscored."""
    judged: str | None = None
    """The part of the reply that was judged, where that is not all of it."""
    too_general: bool = False
    """The verdict is `refusal` because the reply gives only a `broader` answer."""
    corrected: bool = False
    """The verdict is the user's own."""


class Row(BaseModel):
    """One question of a run, with all that a comparison needs."""

    model_config = LENIENT

    id: str
    key: str
    """A digest of the picture, the question and its answers: equal keys are the same question."""
    question_key: str | None = None
    """The same without the answers."""
    cluster: str
    """The entity, else the picture: rows that share it are not independent."""
    question: str = ""
    answers: Texts = ()
    choices: Texts = ()
    range: tuple[float, float] | None = None
    broader: Texts = ()
    image: str | None = None
    category: Annotated[str | None, Blank] = None
    seen: bool | None = None
    control: bool = False
    """An answerable row that stands beside an unanswerable set, outside its rates."""
    trained_on: bool = False
    """Whether the checkpoint's training split has this question."""
    response: str | None = None
    ending: Ending | None = None
    verdict: Verdict
    detail: str | None = None
    judged: str | None = None
    too_general: bool = False
    corrected: bool = False
    known: Annotated[bool | None, Blank] = None
    mastery: float | None = None
    confidence: float | None = None
    """The geometric mean of the reply's token probabilities."""
    signals: dict[str, float] = Field(default_factory=dict, exclude_if=lambda signals: not signals)
    """Other confidences, by the signal's name."""
    probability: float | None = None
    """That the model's answer is right, as a threshold's rows calibrated it."""
    withheld: Verdict | None = None
    """The verdict on the model's own answer, where a threshold turned that into a refusal."""
    refusal_logprob: float | None = None


class ModelId(BaseModel):
    """A model by content. `base` is the model before alignment, if this one was made from it."""

    name: str
    digest: str
    base: "ModelId | None" = None

    @property
    def root(self) -> "ModelId":
        return self.base.root if self.base else self


class Stored(BaseModel):
    vidk_format: int = FORMAT


class LabelSource(BaseModel):
    """Whose labels these are, and how they were made."""

    model: ModelId
    settings: dict[str, Any] = {}
    engine: dict[str, Any] | None = None
    """The fingerprint of what drew the samples, by which they are found in the cache."""


class Data(BaseModel):
    name: str
    digest: str
    demo: bool = False
    limited: bool = False
    skipped: int = 0
    """Rows left out because their pictures are missing."""
    blind: bool = False
    """Whether the pictures were blanked, as a control."""


class Run(Stored):
    """One model on one task."""

    task: str
    created: str
    model: ModelId
    data: Data
    judge: str
    prompt: dict[str, Any] = {}
    prompt_name: str | None = None
    """The name of the user's prompt file. `prompt` holds what it says."""
    automatic_limit: bool = False
    """Whether vidk, and not the user, chose the prompt's `max_new_tokens`."""
    backend: dict[str, Any] = {}
    training: dict[str, Any] | None = None
    """For one of our checkpoints, its `seed`, and as `recipe` a digest of all else that decided its training."""
    usage: dict[str, float] = {}
    """The requests and tokens that this run sent for, and their cost where prices were given."""
    labels: LabelSource | None = None
    scoring: Scoring = "labels"
    mix: float = PAPER_MIX
    versions: dict[str, str] = {}
    notes: list[str] = []
    rows: list[Row]


class Runs(Stored):
    """What a results file holds under `vidk`, and the whole of a baseline file."""

    runs: dict[str, Run]
    thumbnails: dict[str, str] = {}
    """Base64 JPEGs by `Row.image`."""
