import json
import pickle
import socket
from datetime import UTC, datetime
from decimal import Decimal

import httpx
import numpy as np
import pandas as pd
import pytest
from conftest import Service

from stichtag import CaveatWarning, Client, StichtagError, UnavailableError

WHEN = datetime(2026, 2, 11, 12, tzinfo=UTC)


def test_views_name_what_a_read_needs(client: Client) -> None:
    view = next(view for view in client.views() if view.name == "card_activity")
    assert (view.entity, sorted(view.request)) == (["card_id"], ["amount", "counterparty"])
    assert view.features["average_30d"] == "decimal"


def test_values_have_pythons_types_and_the_receipt_gives_them_again(client: Client, service: Service) -> None:
    read = client.features("card_activity", np.int64(9), as_of=pd.Timestamp(WHEN).tz_convert("Asia/Tokyo"))
    with Client(service.url, service.key, decimals="exact") as exact:
        again = exact.features("card_activity", {"card_id": 9}, receipt=read.receipt)

    assert read.as_of == again.as_of == WHEN
    assert read.values["last_payment_at"] < WHEN
    assert type(again.values["average_30d"]) is Decimal
    assert read.values["average_30d"] == float(again.values["average_30d"])
    assert type(read.values["seconds_since_last"]) is float


def test_every_answer_warns_of_its_caveats_at_the_callers_line(client: Client) -> None:
    with pytest.warns(CaveatWarning, match="^unknown_entity") as caught:
        reads = [client.features("card", 999) for _ in range(2)]

    assert [warning.filename for warning in caught] == [__file__] * 2
    assert [caveat.code for caveat in reads[0].caveats] == ["unknown_entity"]


@pytest.mark.parametrize(
    ("view", "entity", "as_of", "code", "says"),
    [
        ("cart", 1, None, "unknown_view", "Did you mean 'card'?"),
        ("card", 1, WHEN.replace(tzinfo=None), "invalid_time", "zone"),
        ("card", 1, pd.NaT, "invalid_time", "NaT"),
        ("card", 2.0**53, None, "invalid_key", "integer"),
        ("card", None, None, "invalid_key", "no id"),
        ("card_fraud@1", {"card_id": 1}, None, "missing_request_value", "amount"),
    ],
)
def test_bad_read_is_refused_and_not_recorded(
    client: Client, view: str, entity: object, as_of: datetime | None, code: str, says: str
) -> None:
    with pytest.raises(StichtagError) as refusal:
        client.features(view, entity, as_of=as_of, decision="refused", model="refused")

    assert (refusal.value.code, says in str(refusal.value)) == (code, True), refusal.value
    assert pickle.loads(pickle.dumps(refusal.value)).hint == refusal.value.hint != ""
    assert list(client.decisions(model="refused")) == []


def test_wrong_key_and_absent_service_are_told_apart(service: Service) -> None:
    with pytest.raises(StichtagError, match=r"^unauthenticated"):
        Client(service.url, "another-key").views()
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(UnavailableError, match="No answer from"):
            Client(f"http://127.0.0.1:{unused.getsockname()[1]}").views()


def test_late_payment_shows_in_the_decision_and_its_lineage(client: Client, service: Service) -> None:
    name, payee = "payment 1/ä?", "a,b/c\u2028%"
    asked = {"request": {"amount": Decimal("1.50"), "counterparty": payee}, "as_of": WHEN}
    first = client.features("card_activity", 20, decision=name, model="m", **asked)
    client.add_result(name, {"score": np.float32(0.5), "block": np.bool_(True)})
    booked = "2026-02-11T11:59:00Z"
    row = {"id": 9000, "card_id": 20, "counterparty": payee, "amount": "1.00", "currency": "EUR", "status": "settled"}
    source = {"name": "cards", "schema": "public", "table": "payments", "txId": 9000, "lsn": 9000}
    source |= {"connector": "postgresql", "ts_ms": int(datetime.fromisoformat(booked).timestamp() * 1000)}
    change = json.dumps({"op": "c", "after": row | {"booked_at": booked}, "source": source})
    httpx.post(f"{service.url}/v1/changes", content=change, headers={"Authorization": f"Bearer {service.key}"})

    assert client.features("card_activity", 20, decision=name, model="m", **asked) == first
    with pytest.raises(StichtagError, match=r"^decision_id_in_use"):
        client.features("card_activity", 19, decision=name, model="m", **asked)
    decision = client.decision(name)
    assert decision["result"] == {"score": 0.5, "block": True}
    assert [side["results"][0]["values"]["new_counterparty"] for side in map(decision.get, ("served", "now"))] == [
        True,
        False,
    ]
    assert [each["id"] for each in client.decisions(changed=True)] == [name]
    lineage = client.explain("card_counterparty", (20, payee), "payments", as_of=WHEN)
    assert [change["transaction"] for change in lineage["changes"]] == ["9000"]
    labels = pd.DataFrame({"card_id": [20], "time": [WHEN]})
    assert client.training_set(labels, "habits:last_payee").habits__last_payee.tolist() == [payee]
