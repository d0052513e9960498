"""Checked options, shared by games, players and run settings."""

from collections.abc import Mapping
from types import UnionType
from typing import Any, Literal, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.fields import FieldInfo

from ludogen.games.core.errors import InputError, shown, unknown


class Options(BaseModel):
    """An immutable set of options, declared as pydantic fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, values: Mapping[str, Any], where: str) -> Self:
        """Build the options from a user's values, or raise an `InputError` that starts `where`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(f"{where}: {_explain(error)}") from None

    @classmethod
    def fields(cls) -> dict[str, FieldInfo]:
        """Return the fields by the keys that users write: a field's alias, if it has one."""
        return {field.alias or name: field for name, field in cls.model_fields.items()}

    def but(self, **changes: Any) -> Self:
        """Return a copy with these changes. They are not checked, so they must not be a user's."""
        return self.model_copy(update=changes)

    def filled(self, **defaults: Any) -> Self:
        """Return a copy in which each of these options that is `None` takes the value given."""
        return self.but(**{key: defaults[key] for key in defaults if getattr(self, key) is None})

    def changed_options(self) -> dict[str, Any]:
        """Return the options that differ from their defaults, in the order declared."""
        return self.model_dump(exclude_defaults=True, by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        tidy, fields = {}, cls.fields()
        for written, value in values.items():
            key = normal_key(written)
            if key not in fields:
                raise cls._unknown_key(str(written))
            if key in tidy:
                raise InputError(f"{key} is given twice. Remove one.")
            tidy[key] = _tidy_value(key, value, fields[key].annotation)
        return tidy

    @classmethod
    def _unknown_key(cls, written: str) -> InputError:
        key = normal_key(written)
        for name, field in cls.fields().items():
            if isinstance(field.default, Options) and key in field.default.fields():
                return InputError(f"Unknown key {shown(written)}. Did you mean {name}.{key}?")
        return unknown("key", written, cls.fields())


def normal_key(key: object) -> str:
    """Return a key as fields spell it: in lower case, with underscores for dashes."""
    return str(key).strip().lower().replace("-", "_")


def choices_of(annotation: Any) -> tuple[Any, ...]:
    """Return the words that a `Literal`, or a tuple of a `Literal`, allows, if it is one."""
    if get_origin(annotation) is tuple:
        return choices_of(get_args(annotation)[0])
    return get_args(annotation) if get_origin(annotation) is Literal else ()


def _tidy_value(key: str, value: Any, annotation: Any) -> Any:
    if get_origin(annotation) in (Union, UnionType):
        # Every union among the options is `X | None`.
        return None if value is None else _tidy_value(key, value, get_args(annotation)[0])
    if get_origin(annotation) is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return [_tidy_value(key, item, get_args(annotation)[0]) for item in items]
    if isinstance(value, bool) and annotation in (int, float):
        raise InputError(f"{key} should be a number, not {str(value).lower()}.")
    choices = {normal_key(choice): choice for choice in choices_of(annotation)}
    if not choices:
        return value
    if normal_key(value) not in choices:
        raise unknown(key, str(value), map(str, choices.values()))
    return choices[normal_key(value)]


def _explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    key = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "value_error":
        reason = str(problem["ctx"]["error"])
        return f"in {key}: {reason}" if key else reason
    if problem["type"] == "missing":
        return f"{key} is required."
    if problem["type"] == "model_type":
        return f"{key or 'it'} should be a table of settings, not {shown(problem['input'])}."
    if problem["type"] == "int_parsing" and ".." in str(problem["input"]):
        return f"{key} takes a range only in `tune`. Give one number, or in a tournament 1|2|3."
    rule = problem["msg"].removeprefix("Input ").removeprefix("Tuple ").removeprefix("String ")
    return f"{key} {rule.replace(' after validation', '')} (got {shown(problem['input'])})."
