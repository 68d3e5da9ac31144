"""Recipes: YAML files, with overrides from the command line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError

from vidk_metrics.errors import VidkError, cause
from vidk_tasks.prompts import Kind

RECIPES = Path(__file__).parent / "recipes"
Method = Literal["sft", "dpo", "cpo", "orpo"]
METHODS: tuple[Method, ...] = get_args(Method)

Share = Annotated[
    Annotated[float, Field(gt=0, lt=1)] | None, BeforeValidator(lambda value: None if value == "natural" else value)
]
Listed = BeforeValidator(lambda value: value if isinstance(value, list) else [] if value == "none" else [value])
NonNegative = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=0)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Lora(Strict):
    r: PositiveInt
    alpha: PositiveInt


class MethodSettings(Strict):
    learning_rate: PositiveFloat
    epochs: PositiveFloat
    scheduler: Literal["cosine", "linear", "constant_with_warmup", "constant"]
    warmup: float = Field(ge=0, lt=1)
    beta: PositiveFloat = 0.1


class StudySettings(Strict):
    known_share: Share
    suffix: str
    prompts: Annotated[list[Kind], Field(min_length=1), Listed]
    thresholds: Annotated[list[Literal["base"] | Method], Listed]
    as_in_paper: bool


class Recipe(Strict):
    """`recipes/paper.yaml` says what each value means."""

    lora: Lora
    batch_size: PositiveInt
    micro_batch_size: PositiveInt
    known_share: Share
    weight_decay: NonNegative
    max_grad_norm: NonNegative
    max_length: PositiveInt | None
    too_long: Literal["error", "drop"]
    activation_checkpointing: bool
    dtype: str
    seed: Count
    validations: Count
    save_steps: PositiveInt
    report_to: Annotated[list[str], Listed]
    sft: MethodSettings
    dpo: MethodSettings
    cpo: MethodSettings
    orpo: MethodSettings
    study: StudySettings

    def stage(self, method: Method) -> MethodSettings:
        return getattr(self, method)

    def fingerprint(self, method: Method) -> dict[str, Any]:
        """The values that decide the weights. The others may change when a run resumes."""
        free = {"micro_batch_size", "activation_checkpointing", "validations", "save_steps", "report_to"}
        return self.model_dump(exclude={*METHODS, "study", *free}) | self.stage(method).model_dump()


def load_recipe(name: str, overrides: Sequence[str] = (), methods: Sequence[Method] = METHODS) -> Recipe:
    """An override is `key=value` or `section.key=value`. A stage's key on its own applies to `methods`."""
    values = _read(name, Path(), ())
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals:
            raise VidkError(f'--set takes KEY=VALUE, such as learning_rate=1e-4, not "{override}".')
        key = key.strip().replace("-", "_")
        value = text if key == "study.suffix" else _parse(text, f"--set {override}")
        for part in reversed(key.split(".")):
            value = {part: value}
        values = _merged(values, dict.fromkeys(methods, value) if key in MethodSettings.model_fields else value)
    try:
        return Recipe.model_validate(values)
    except ValidationError as error:
        raise VidkError(f"The recipe {name}{' with --set' if overrides else ''}: {cause(error)}.") from error


def _read(name: str, folder: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    """What a file leaves out comes from the recipe that it `extends`, by default `paper`."""
    shipped = {path.stem: path for path in RECIPES.glob("*.yaml")}
    path = (shipped.get(name) or folder / name).resolve()
    if not path.is_file():
        raise VidkError(f'The recipe "{name}" is not a file, nor one of {", ".join(sorted(shipped))}.')
    if path in children:
        raise VidkError(f"The recipe {path} extends itself.")
    values = _parse(path.read_bytes(), str(path))
    if not isinstance(values, dict):
        raise VidkError(f"The recipe {path} must be lines of `key: value`.")
    if name == "paper":
        return values
    return _merged(_read(str(values.pop("extends", "paper")), path.parent, (*children, path)), values)


def _parse(text: str | bytes, where: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise VidkError(f"{where} is not valid YAML ({cause(error)}).") from error


def _merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}
