"""The client."""

import contextlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, Self
from urllib.parse import quote

import httpx
import pyarrow.parquet as pq

from stichtag import frames, training
from stichtag.answers import Caveat, Features, View
from stichtag.errors import StichtagError, UnavailableError, from_problem, warn
from stichtag.values import Decimals, plain, spell, spell_id, spell_key, typed, wire_form

Instant = datetime | str
Json = dict[str, Any]


class Client:
    """A connection to the service, which threads may share.

    `url` and `token` default to STICHTAG_URL and STICHTAG_TOKEN. `timeout` is in seconds, and does not bound the making
    of a training set. `decimals` holds for serving and training alike, so that a model gets the same numbers in both.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, *, decimals: Decimals = "double", timeout: float = 40
    ) -> None:
        token = (token or os.environ.get("STICHTAG_TOKEN", "")).strip()
        if not (token.isascii() and token.isprintable()):
            raise StichtagError("invalid_token", "The token has a character that no key has.", "Copy it again.")
        self._decimals = decimals
        self._form = wire_form(decimals)
        self._timeout = timeout
        self._types: dict[tuple[str, str], str] = {}
        self._http = httpx.Client(
            base_url=url or os.environ.get("STICHTAG_URL", "http://127.0.0.1:8080"),
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=timeout,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def views(self) -> list[View]:
        """The views in force that this caller may read."""
        views = [
            View(v["view"], v["table"], v["entity"], v["request"], {f["feature"]: f["type"] for f in v["features"]})
            for v in self._ask("GET", "/v1/project")["views"]
        ]
        self._types = {(view.name, name): kind for view in views for name, kind in view.features.items()}
        return views

    def features(
        self,
        view_or_set: str,
        entity: object,
        *,
        features: Sequence[str] | None = None,
        request: Mapping[str, object] | None = None,
        exclude: Mapping[str, object] | None = None,
        as_of: Instant | None = None,
        effective_at: Instant | None = None,
        known_at: Instant | None = None,
        receipt: str | None = None,
        stale: Literal["refuse"] | None = None,
        decision: str | None = None,
        model: str | None = None,
    ) -> Features:
        """Reads a view, or a feature set such as "card_fraud@1", whose values are named as a training set's columns.

        `entity` is a value, a tuple, or a mapping by column, which a feature set needs. With a `decision` id, the read
        is recorded before it is answered.
        """
        is_set = "@" in view_or_set
        read = _given(
            {"feature_set" if is_set else "view": view_or_set},
            entity=spell_key(entity),
            features=_names(features) if features is not None else None,
            request=request and {name: spell(value) for name, value in request.items()},
            exclude=exclude and {table: spell_key(key) for table, key in exclude.items()},
        )
        body = _given(
            _times(as_of=as_of, effective_at=effective_at, known_at=known_at, receipt=receipt, stale=stale),
            requests=[read],
            decimals=self._form,
            decision=_given({}, id=decision, model=model) or None,
        )
        answer = self._ask("POST", "/v1/features", body=body)
        values = {
            f"{result['view']}__{name}" if is_set else name: self._typed(result["view"], name, value)
            for result in answer["results"]
            for name, value in result["values"].items()
        }
        return Features(values, _caveats(answer["results"]), datetime.fromisoformat(answer["as_of"]), answer["receipt"])

    def training_set(
        self,
        labels: frames.Frame,
        features: str | Sequence[str],
        *,
        time: str | None = None,
        entity: Mapping[str, str] | None = None,
        request: Mapping[str, str] | None = None,
        exclude: Mapping[str, str] | None = None,
        known_at: str | None = None,
        effective_at: str | None = None,
        zone: str | None = None,
        receipt: str | None = None,
        progress: bool = True,
    ) -> frames.Frame:
        """The labels with each feature as of their own time, and the columns `caveats` and `receipt`.

        `features` names views, "view:feature" or feature sets. `time`, `known_at` and `effective_at` name columns of
        the labels, as the values of the three mappings do. `zone` is that of times that have none.
        """
        table = frames.to_labels(labels)
        mappings = {"entity": entity, "request": request, "exclude": exclude}
        query = _given(
            {name: ",".join(map("=".join, pairs.items())) for name, pairs in mappings.items() if pairs},
            features=",".join(_names(features)),
            time=time,
            known_at=known_at,
            effective_at=effective_at,
            zone=zone,
            receipt=receipt,
            decimals=self._form,
            format="ndjson",
        )
        with tempfile.TemporaryFile() as file:
            pq.write_table(table, file, row_group_size=100_000)
            file.seek(0)
            timeout = httpx.Timeout(self._timeout, read=None)
            sent = self._http.build_request("POST", "/v1/training-sets", params=query, content=file, timeout=timeout)
            with self._send(sent) as response:
                added = training.read(training.lines(response.iter_bytes()), table.num_columns, progress)
        return frames.with_columns(labels, added)

    def explain(
        self,
        view: str,
        entity: object,
        feature: str,
        *,
        request: Mapping[str, object] | None = None,
        exclude: Mapping[str, object] | None = None,
        as_of: Instant | None = None,
        effective_at: Instant | None = None,
        known_at: Instant | None = None,
        receipt: str | None = None,
        limit: int = 100,
        after: str | None = None,
    ) -> Json:
        """A value's lineage, as the route gives it. Its `next` is the following page's `after`."""
        query = _given(
            _times(as_of=as_of, effective_at=effective_at, known_at=known_at, receipt=receipt)
            | {f"request.{name}": spell(value) or "" for name, value in (request or {}).items()}
            | {f"exclude.{table}": _joined(key, in_path=False) for table, key in (exclude or {}).items()},
            limit=limit,
            after=after,
        )
        path = f"/v1/features/{_segment(view)}/{_joined(entity, in_path=True)}/{_segment(feature)}/lineage"
        lineage = self._ask("GET", path, query)
        _caveats([lineage])
        return lineage

    def add_result(self, decision: str, result: Mapping[str, object]) -> None:
        """Adds the model's output to a decision, once."""
        self._ask("PUT", f"/v1/decisions/{_segment(decision)}/result", body=dict(result))

    def decision(self, decision: str) -> Json:
        """What the model saw (`served`), what is known `now` of that instant, and the `differences`."""
        found = self._ask("GET", f"/v1/decisions/{_segment(decision)}")
        _caveats([result for side in ("served", "now") if found[side] for result in found[side]["results"]])
        if found["problem"]:
            warn("not_compared", found["problem"])
        return found

    def decisions(
        self,
        *,
        changed: bool = False,
        model: str | None = None,
        since: Instant | None = None,
        until: Instant | None = None,
    ) -> Iterator[Json]:
        """Oldest first. With `changed`, only those that late changes or repairs would have altered."""
        query = _given(_times(since=since, until=until), changed=changed, model=model, limit=1000)
        while True:
            page = self._ask("GET", "/v1/decisions", query)
            if page["unchecked"]:
                warn("not_compared", f"{page['unchecked']} decision(s) are erased, or their receipts are refused.")
            yield from page["decisions"]
            if page["next"] is None:
                return
            query["after"] = page["next"]

    def _typed(self, view: str, feature: str, value: object) -> object:
        if (view, feature) not in self._types:
            self.views()
        # An old receipt may give a feature that no longer exists.
        return typed(value, self._types.setdefault((view, feature), "json"), self._decimals)

    def _ask(self, method: str, path: str, query: Json | None = None, body: Json | None = None) -> Json:
        try:
            content = None if body is None else json.dumps(body, default=_for_json, allow_nan=False)
        except ValueError as refusal:
            raise StichtagError("invalid_body", f"{refusal}.", "Give None in its place.") from refusal
        headers = {"Content-Type": "application/json"}
        with self._send(self._http.build_request(method, path, params=query, content=content, headers=headers)) as got:
            answer: Json = json.loads(got.read())
            return answer

    @contextlib.contextmanager
    def _send(self, request: httpx.Request) -> Iterator[httpx.Response]:
        try:
            with contextlib.closing(self._http.send(request, stream=True)) as response:
                if not response.is_success:
                    raise _refusal(response)
                yield response
        except httpx.TransportError as failure:
            where = self._http.base_url.copy_with(userinfo=b"")
            raise UnavailableError(
                "unreachable", f"No answer from {where}: {failure}.", "Check the address, and that the service runs."
            ) from failure


def _refusal(response: httpx.Response) -> StichtagError:
    if "problem+json" in response.headers.get("Content-Type", ""):
        return from_problem(json.loads(response.read()))
    detail = f"The answer was {response.status_code} {response.reason_phrase}."
    return from_problem(
        {"code": "http_error", "detail": detail, "next": "Check the address.", "status": response.status_code}
    )


def _caveats(results: list[Json]) -> list[Caveat]:
    found = list(dict.fromkeys(Caveat(c["code"], c["detail"]) for result in results for c in result["caveats"]))
    for caveat in found:
        warn(caveat.code, caveat.detail)
    return found


def _given(members: Json, **more: object) -> Json:
    return members | {name: value for name, value in more.items() if value is not None}


def _times(**times: object) -> Json:
    """pandas' missing time is sent as it prints, and so is refused instead of meaning the latest."""
    return {name: spell(value) or str(value) for name, value in times.items() if value is not None}


def _names(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _segment(text: str) -> str:
    return quote(text, safe="").replace(".", "%2E")


def _joined(key: object, *, in_path: bool) -> str:
    """A key of several parts has them percent-encoded, with commas between."""
    if isinstance(key, Mapping):
        raise StichtagError("invalid_key", "Lineage takes no key by column.", "Give its parts as a tuple.")
    parts = [spell_id(part) for part in (key if isinstance(key, list | tuple) else [key])]
    return ",".join(map(_segment, parts)) if in_path or len(parts) > 1 else parts[0]


def _for_json(value: object) -> object:
    simple = plain(value)
    return simple if isinstance(simple, int | float | None) else spell(value)
