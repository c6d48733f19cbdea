"""Field types that read values as people really type them, and refuse what is ambiguous."""

import json
import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from app.core.errors import Invalid
from app.core.money import MAX_COST_USD
from app.core.text import MAX_NAME, storable

T = TypeVar("T")
MAX_BATCH = 1000
MAX_AHEAD = timedelta(minutes=5)
_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
_MAIL_DATE = re.compile(r"(\w{3}, )?\d\d? \w{3} \d{4} \d\d:\d\d(:\d\d)? (GMT|[+-]\d{4})")
# In a URL's query, a + that is not escaped arrives as a space.
_LOST_PLUS = re.compile(r"(?<=:\d\d:\d\d)(\.\d+)? (?=\d\d:\d\d$)")
_TIME_MEND = "must be a time such as 2026-03-01T14:30:00Z"


def _text(value: object) -> object:
    if isinstance(value, str):
        return storable(value).strip()
    return str(value) if isinstance(value, int | Decimal) and not isinstance(value, bool) else value


def _word(value: object) -> object:
    return storable(value).strip().lower() if isinstance(value, str) else value


def _content(value: object) -> object:
    try:
        return storable(
            value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=float)
        )
    except RecursionError:
        raise ValueError("is nested too deeply; send it as a string") from None


def _number(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false")
    return value.strip() if isinstance(value, str) else value


def _whole_number(value: object) -> object:
    if isinstance(value, str) and "." in value:
        raise ValueError("must be a whole number, written without separators")
    return float(value) if isinstance(value, Decimal) else _number(value)


def _addressable(name: str) -> str:
    if "/" in name or name in (".", ".."):
        raise ValueError("may not hold '/' or be only dots, since it becomes part of a URL; use '-' or ':'")
    return name


def _time(value: object) -> datetime:
    try:
        time = _any_time(value)
        time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError(_TIME_MEND) from None
    if not _EARLIEST <= time <= _LATEST:
        raise ValueError(f"{_TIME_MEND}, in 1970 or later")
    return time


def _any_time(value: object) -> datetime:
    if isinstance(value, datetime):
        return value
    text = str(value).strip().upper()
    # Only these lengths are plainly Unix time: seconds and milliseconds.
    if (digits := text.partition(".")[0]).isdecimal() and len(digits) in (10, 13):
        return datetime.fromtimestamp(float(text) / 10 ** (len(digits) - 10), UTC)
    if "," in text[:4] or text[1:3].count(" "):
        if _MAIL_DATE.fullmatch(text):
            return parsedate_to_datetime(text)
        raise ValueError
    if not isinstance(value, str) or (text[4:5] != "-" and text[8:9] not in ("", "T")):
        raise ValueError
    # Python takes any character after the date, and would read a zone there as the time of day.
    if text[4:5] == "-" and text[10:11] not in ("", "T", " "):
        raise ValueError
    return datetime.fromisoformat(_LOST_PLUS.sub(r"\1+", text).removesuffix(" UTC").removesuffix(" GMT"))


def _not_ahead(time: datetime) -> datetime:
    if time > datetime.now(UTC) + MAX_AHEAD:
        raise ValueError("may be at most 5 minutes ahead; check the sender's clock and time zone")
    return time


Word = BeforeValidator(_word)
"""For closed sets and flags: any letter case, and spaces around."""
Numeric = BeforeValidator(_number)
Whole = BeforeValidator(_whole_number)
Flag = Annotated[bool, Word]
Text = Annotated[str, BeforeValidator(_text)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME), BeforeValidator(_text)]
Id = Annotated[Name, AfterValidator(_addressable)]
Reason = Annotated[str, Field(max_length=2000), BeforeValidator(_text)]
Content = Annotated[str, BeforeValidator(_content)]
Time = Annotated[datetime, BeforeValidator(_time)]
BusinessTime = Annotated[Time, AfterValidator(_not_ahead)]
Count = Annotated[int, Field(ge=0, le=10**12), Whole]
RowId = Annotated[int, Field(ge=0, le=2**31 - 1), Whole]
BigId = Annotated[int, Field(ge=0, le=2**63 - 1), Whole]
Usd = Annotated[
    Decimal,
    Field(ge=0, le=MAX_COST_USD),
    Numeric,
    WithJsonSchema({"type": "number", "minimum": 0, "maximum": MAX_COST_USD}),
]


class Input(BaseModel):
    """Field names match in any letter case, and a blank value is one that was not given."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        names, spellings = _fields_of(cls)
        if given.keys() <= names and "" not in given.values():
            return given
        respelled: dict[str, Any] = {}
        for typed, value in given.items():
            name = spellings.get(_bare(typed), storable(typed))
            if name in respelled:
                raise ValueError(f"{name} is given twice, in different spellings; keep one")
            respelled[name] = None if value == "" else value
        return respelled


@cache
def _fields_of(model: type[BaseModel]) -> tuple[frozenset[str], dict[str, str]]:
    return frozenset(model.model_fields), {_bare(name): name for name in model.model_fields}


def _bare(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


@cache
def adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def parse(shape: type[T], given: object, name: str = "") -> T:
    """The value in that shape, or a refusal that names each field at fault."""
    try:
        value: T = adapter(shape).validate_python(given)  # type: ignore[arg-type]
    except ValidationError as error:
        problems = [_problem(name, found) for found in error.errors(include_url=False)[:5]]
        raise Invalid(storable(" ".join(problems))) from None
    return value


def _problem(name: str, found: Any) -> str:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:80]}" for part in found["loc"])
    message = {
        "missing": "is required; add it",
        "extra_forbidden": "is not a known field; check its spelling, or leave it out",
        "model_type": "must be a JSON object",
    }.get(found["type"]) or found["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if found["input"] is None and found["type"] == "string_type":
        message = "may not be empty; give it a value"
    return f"{f'{name}{path}'.removeprefix('.') or 'body'}: {message}."
