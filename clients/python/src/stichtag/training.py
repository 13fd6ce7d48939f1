"""Reads a training set as the service streams it: a head, a line for each label, and an end."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

import pyarrow as pa
from tqdm.auto import tqdm

from stichtag.errors import UnavailableError, from_problem, warn

_TYPES = {
    "boolean": pa.bool_(),
    "integer": pa.int64(),
    "float": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "instant": pa.timestamp("us", "UTC"),
}
_ROWS_AT_ONCE = 20_000


def lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Only at line feeds. httpx would also part them at characters that a JSON string can hold, such as U+2028."""
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        yield from whole


def read(stream: Iterator[bytes], label_columns: int, progress: bool) -> pa.Table:
    """The columns that the service has added to the labels', and the receipt."""
    head = _next(stream)
    fields = head["fields"][label_columns:]
    chunks: list[list[pa.Array]] = [[] for _ in fields]
    rows: list[list[str | None]] = []
    with tqdm(total=head["rows"], unit=" labels", disable=not progress) as bar:
        while True:
            line = _next(stream)
            if isinstance(line, list):
                rows.append(line[label_columns:])
                bar.update()
            if len(rows) == _ROWS_AT_ONCE or isinstance(line, dict):
                for i, column in enumerate(chunks):
                    column.append(pa.array([row[i] for row in rows], pa.string()))
                rows.clear()
            if isinstance(line, dict):
                break
    texts = [pa.chunked_array(column) for column in chunks]
    _warn_of(texts[-1], line["unmatched"])
    columns = {field["name"]: _typed(column, field) for field, column in zip(fields, texts, strict=True)}
    return pa.table({**columns, "receipt": pa.repeat(head["receipt"], line["end"]).dictionary_encode()})


def _next(stream: Iterator[bytes]) -> Any:  # noqa: ANN401 - any line of JSON
    text = next(stream, None)
    if text is None:
        raise UnavailableError("cut_off", "The service went away before the training set was whole.", "Ask again.")
    line = json.loads(text)
    if isinstance(line, dict) and "problem" in line:
        raise from_problem(line["problem"])
    return line


def _typed(texts: pa.ChunkedArray, field: Mapping[str, Any]) -> pa.ChunkedArray:
    kind = _TYPES.get(field["kind"], pa.string())
    if field["kind"] == "decimal":
        exponents = (Decimal(text).as_tuple().exponent for text in texts.drop_null().to_pylist())
        kind = pa.decimal128(38, max([0, field["scale"], *(-each for each in exponents if isinstance(each, int))]))
    try:
        return texts.cast(kind)
    except pa.ArrowInvalid as refusal:
        warn("kept_as_text", f"{field['name']} has a value that {kind} cannot hold. {refusal}")
        return texts


def _warn_of(caveats: pa.ChunkedArray, unmatched: list[dict[str, Any]]) -> None:
    counts = Counter(code for cell in caveats.drop_null().to_pylist() for code in cell.split())
    for code, count in sorted(counts.items()):
        warn(code, f"{count} of {len(caveats)} rows have this in their column 'caveats'.")
    for view in unmatched:
        warn(
            "unknown_entity",
            f"{view['labels']} label(s) matched no entity of {view['view']}, such as {view['examples']}. "
            f"{view['likely_cause']}.",
        )
