"""The keys of a method's section in a recipe."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat

NonNegative = Annotated[float, Field(ge=0)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class MethodSettings(Strict):
    learning_rate: PositiveFloat
    epochs: PositiveFloat
    scheduler: Literal["cosine", "linear", "constant_with_warmup", "constant"]
    warmup: float = Field(ge=0, lt=1)


class LossSettings(MethodSettings):
    """For a loss on the folder's chosen and rejected replies."""

    beta: PositiveFloat = 0.1


class GrpoSettings(MethodSettings):
    generations: int = Field(ge=2)
    penalty: NonNegative
    kl_weight: NonNegative


class HeadSettings(Strict):
    penalty: PositiveFloat = 1
