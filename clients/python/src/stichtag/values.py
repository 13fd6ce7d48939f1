"""Single values, between Python and the service's spelling."""

import base64
import contextlib
import json
from collections.abc import Callable, Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal

import pyarrow as pa

from stichtag.errors import StichtagError

Decimals = Literal["double", "exact"]


def plain(value: object) -> object:
    """Takes off NumPy's and pandas' types. Their marks for a missing value become None, as in a training set."""
    if type(value).__module__.partition(".")[0] in ("numpy", "pandas") or isinstance(value, float):
        return pa.scalar(value, from_pandas=True).as_py()
    return value


def spell(value: object) -> str | None:
    match plain(value):
        case None:
            return None
        case date() as time:
            return time.isoformat()
        case bytes() as data:
            return base64.b64encode(data).decode()
        case Decimal() as number:
            return format(number, "f")
        case bool() | list() | dict() as other:
            return json.dumps(other)
        case other:
            return str(other)


def spell_id(value: object) -> str:
    """A float is refused, since it may have become another id."""
    text = spell(value)
    if text is None or isinstance(plain(value), float):
        raise StichtagError("invalid_key", f"{value!r} is no id.", "Give an integer or a string.")
    return text


def spell_key(key: object) -> str | list[str] | dict[str, str]:
    """One value, the parts in order, or the parts by column."""
    if isinstance(key, Mapping):
        return {str(name): spell_id(part) for name, part in key.items()}
    return [spell_id(part) for part in key] if isinstance(key, list | tuple) else spell_id(key)


def wire_form(decimals: Decimals) -> str:
    if decimals not in ("double", "exact"):
        raise StichtagError("invalid_parameter", f"decimals is {decimals!r}.", "Give 'double' or 'exact'.")
    return "double" if decimals == "double" else "string"


def typed(value: object, kind: str, decimals: Decimals) -> object:
    """What JSON holds as text, as its own type. A time that Python cannot hold, such as infinity, stays text."""
    if kind != "json" and isinstance(value, list):
        return [typed(item, kind, decimals) for item in value]
    if kind != "json" and isinstance(value, dict):
        return {group: typed(item, kind, decimals) for group, item in value.items()}
    parsers: dict[str, Callable[[str], Any]] = {
        "decimal": float if decimals == "double" else Decimal,
        "float": float,
        "date": date.fromisoformat,
        "timestamp": datetime.fromisoformat,
        "instant": datetime.fromisoformat,
    }
    if isinstance(value, str) and kind in parsers:
        with contextlib.suppress(ValueError, ArithmeticError):
            return parsers[kind](value)
    return value
