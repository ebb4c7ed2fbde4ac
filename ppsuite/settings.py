"""The base of every group of settings."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ppsuite.errors import unknown

Fraction = Annotated[float, Field(ge=0, le=1)]

_SettingsT = TypeVar("_SettingsT", bound="Settings")


class Settings(BaseModel):
    """Typed, unchangeable fields. An unknown key is refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, fields: Any) -> Any:
        for key in fields if isinstance(fields, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(str(unknown("key", str(key), cls.model_fields)))
        return fields

    def changed(self: _SettingsT, **changes: Any) -> _SettingsT:
        """A checked copy with other values."""
        return self.model_validate({**self.model_dump(), **changes})


def explain(error: ValidationError) -> str:
    """The first fault, in one line."""
    fault = error.errors()[0]
    key = ".".join(map(str, fault["loc"]))
    reason = fault["msg"].removeprefix("Value error, ")
    if not key:
        return reason
    return f"{key}: {reason}" if isinstance(fault["input"], dict) else f"{key}={fault['input']!r}: {reason}"
