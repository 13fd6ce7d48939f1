"""Feast's own client, with the service as its remote online store."""

import json
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest
from conftest import Service
from feast import Entity, FeatureService, FeatureStore, FeatureView, Field, FileSource, RepoConfig, ValueType
from feast.types import Array, Float64, Int64, Map

from stichtag import Client


@pytest.fixture
def issuer(service: Service) -> Iterator[str]:
    """Feast's client gets its bearer token from an OIDC issuer. This one hands out the service's key."""

    class Issuer(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"token_endpoint": url, "access_token": service.key}).encode())

        def do_POST(self) -> None:
            self.do_GET()

    with HTTPServer(("127.0.0.1", 0), Issuer) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever).start()
        yield url
        server.shutdown()


@pytest.fixture
def feast(service: Service, issuer: str, tmp_path: Path) -> FeatureStore:
    store = FeatureStore(
        config=RepoConfig(
            project="cards",
            provider="local",
            registry=str(tmp_path / "registry.db"),
            online_store={"type": "remote", "path": f"{service.url}/numbers"},
            auth={"type": "oidc", "auth_discovery_url": issuer, "client_id": "feast", "client_secret": "secret"},
            entity_key_serialization_version=3,
        )
    )
    card = Entity(name="card", join_keys=["card_id"], value_type=ValueType.INT64)
    source = FileSource(name="unused", path=str(tmp_path / "none.parquet"), timestamp_field="time")
    schemas = {
        "card_activity": {"payments_24h": Int64, "average_30d": Float64},
        "habits": {"last_amounts": Array(Float64), "last_returns": Array(Float64), "returned": Map},
        "unknown": {"anything": Int64},
    }
    views = [
        FeatureView(
            name=name,
            entities=[card],
            schema=[Field(name=field, dtype=kind) for field, kind in ({"card_id": Int64} | schema).items()],
            source=source,
        )
        for name, schema in schemas.items()
    ]
    store.apply([card, *views, FeatureService(name="scoring", features=views[:2])])
    return store


def test_feast_gets_our_values(feast: FeatureStore, client: Client) -> None:
    cards = [1, 9, 1]

    got = feast.get_online_features(feast.get_feature_service("scoring"), [{"card_id": c} for c in cards]).to_dict()

    for row, card in enumerate(cards):
        ours = client.features("card_activity", card).values | client.features("habits", card).values
        expected = {name: None if ours[name] in ([], {}) else ours[name] for name in got if name != "card_id"}
        assert {name: got[name][row] for name in expected} == expected
    assert (len(got["last_returns"][0]), got["last_returns"][1]) == (2, None)


def test_feast_shows_our_refusal(feast: FeatureStore) -> None:
    with pytest.raises(RuntimeError, match="unknown_view"):
        feast.get_online_features(["unknown:anything"], [{"card_id": 1}])
