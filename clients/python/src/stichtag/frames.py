"""Labels out of a pandas or Polars frame, and features back into it."""

from __future__ import annotations

import contextlib
import sys
from typing import TYPE_CHECKING, Any, TypeVar, cast

import pyarrow as pa

from stichtag.errors import StichtagError

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Frame = TypeVar("Frame", bound="pd.DataFrame | pl.DataFrame")


def _is_of(library: str, frame: object) -> bool:
    return library in sys.modules and isinstance(frame, sys.modules[library].DataFrame)


def to_labels(frame: object) -> pa.Table:
    """The columns that could name an entity, a time or a request value. Lists and other objects stay behind."""
    columns: dict[str, pa.Array] = {}
    if _is_of("polars", frame):
        for series in cast("pl.DataFrame", frame).iter_columns():
            if not series.dtype.is_object():
                columns[series.name] = series.to_arrow()
    elif _is_of("pandas", frame):
        labels = cast("pd.DataFrame", frame)
        if labels.columns.has_duplicates:
            raise StichtagError("invalid_labels", "Two columns of the labels have one name.", "Rename one.")
        levels = [(name, labels.index.get_level_values(i)) for i, name in enumerate(labels.index.names) if name]
        for name, values in [*levels, *labels.items()]:
            with contextlib.suppress(pa.ArrowException):
                columns[str(name)] = pa.array(values, from_pandas=True)
    else:
        raise StichtagError(
            "invalid_labels", f"The labels are a {type(frame).__name__}.", "Give a pandas or Polars DataFrame."
        )
    return pa.table({name: column for name, column in columns.items() if not pa.types.is_nested(column.type)})


def with_columns(frame: Frame, added: pa.Table) -> Frame:
    """A new frame. The labels' own columns, zones and index never travel, and so stay as they are."""
    if taken := [name for name in added.column_names if name in frame.columns]:
        raise StichtagError("invalid_labels", f"The labels have a column {taken[0]!r} already.", "Drop or rename it.")
    joined: Any
    if _is_of("polars", frame):
        joined = cast("pl.DataFrame", frame).hstack(sys.modules["polars"].from_arrow(added))
    else:
        pandas = sys.modules["pandas"]
        # With NumPy's types, one null would turn a column of integers into floats.
        nullable = {pa.int64(): pandas.Int64Dtype(), pa.bool_(): pandas.BooleanDtype()}
        features = added.to_pandas(types_mapper=nullable.get)
        joined = cast("pd.DataFrame", frame).assign(**{name: column.array for name, column in features.items()})
    return cast("Frame", joined)
