"""The limits and error policies that an admin sets. docs/limits.md is their manual."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

AnyCase = BeforeValidator(lambda value: str(value).strip().lower())


class Policy(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    recursion_limit: int = Field(default=12, ge=1, le=1000)
    """Graph steps in a turn. A plain question takes three: agent, specialists, answer.

    A model that plans freely takes a fourth, to say that it is done.
    """
    specialist_steps: int = Field(default=3, ge=1, le=100)
    """Rounds of look-ups by one specialist on one task."""
    tool_calls: int = Field(default=24, ge=1, le=1000)
    repeated_calls: int = Field(default=1, ge=0, le=100)
    """How often in a turn the model may make a call that it has made before."""
    turn_seconds: float = Field(default=180, gt=0, le=540)
    question_chars: int = Field(default=2000, ge=1, le=10_000)
    questions_per_minute: int = Field(default=20, ge=1)
    backlog: int = Field(default=1000, ge=1)

    on_mistake: Annotated[Literal["repair", "tell", "fail"], AnyCase] = "repair"
    repairs: int = Field(default=2, ge=0, le=100)
    on_forge_outage: Annotated[Literal["retry", "partial", "fail"], AnyCase] = "retry"
    on_model_outage: Annotated[Literal["fallback", "fail"], AnyCase] = "fallback"
    on_limit: Annotated[Literal["partial", "fail"], AnyCase] = "partial"

    stale_days: float = Field(default=7, gt=0, le=3650)
