from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
from conftest import Service

from stichtag import CaveatWarning, Client, StichtagError, UnavailableError, training

SET = "card_fraud@1"
EXCLUDE = {"payments": "payment_id"}
pytestmark = pytest.mark.filterwarnings("ignore:reconstructed")


def test_pandas_frame_keeps_its_index_zone_and_objects(
    client: Client, labels: pd.DataFrame, capsys: pytest.CaptureFixture[str]
) -> None:
    labels = labels.assign(event_timestamp=labels.event_timestamp.dt.tz_convert("Europe/Berlin"), kept=object())
    labels = labels.astype({"counterparty": "category"}).sample(frac=1, random_state=1).set_index("card_id")

    result = client.training_set(labels, SET, exclude=EXCLUDE)

    pd.testing.assert_frame_equal(result[labels.columns], labels)
    assert {"customer_spend__volume_eur_24h", "card_activity__amount_to_average"} < set(result.select_dtypes("number"))
    assert f"{len(labels)}/{len(labels)}" in capsys.readouterr().err
    again = client.training_set(labels, SET, exclude=EXCLUDE, receipt=result.receipt.iloc[0])
    pd.testing.assert_frame_equal(again, result)


def test_polars_frame_gets_the_values_that_serving_gives(client: Client, labels: pd.DataFrame) -> None:
    frame = pl.from_pandas(labels).with_columns(pl.col("event_timestamp").dt.convert_time_zone("America/New_York"))

    result = client.training_set(frame, SET, exclude=EXCLUDE, progress=False)

    assert result.select(frame.columns).equals(frame)
    assert result.schema["event_timestamp"] == frame.schema["event_timestamp"]
    assert result.height > 20
    for row in result.iter_rows(named=True):
        served = client.features(
            SET,
            {name: row[name] for name in ("card_id", "customer_id")},
            request={name: row[name] for name in ("amount", "counterparty")},
            exclude={"payments": row["payment_id"]},
            as_of=row["event_timestamp"],
        )
        assert list(served.values.items()) == [(name, value) for name, value in row.items() if "__" in name]


def test_exact_decimals_keep_every_digit(service: Service, labels: pd.DataFrame) -> None:
    with Client(service.url, service.key, decimals="exact") as client:
        row = client.training_set(labels.tail(1), "card_activity").iloc[0]
        served = client.features("card_activity", row.card_id, as_of=row.event_timestamp).values

    assert type(row.card_activity__average_30d) is Decimal
    assert row.card_activity__average_30d == served["average_30d"]
    assert row.card_activity__last_payment_at == served["last_payment_at"]


def test_missing_and_unknown_entities_are_warned_of(client: Client, labels: pd.DataFrame) -> None:
    frame = labels.head(3).assign(card_id=pd.array([9, None, 999], "Int64"))

    with pytest.warns(CaveatWarning) as caught:
        result = client.training_set(frame, "card_activity:payments_24h")

    assert {warning.message.code for warning in caught} == {"no_entity", "unknown_entity"}
    assert result.card_activity__payments_24h.dtype == "Int64"
    assert result.card_activity__payments_24h.isna().tolist() == [False, True, False]


def test_no_labels_give_an_empty_set(client: Client, labels: pd.DataFrame) -> None:
    assert client.training_set(labels.head(0), SET).card_activity__amount_to_average.dtype == "float64"


def test_bad_labels_are_refused_with_their_cause(client: Client, labels: pd.DataFrame) -> None:
    local = labels.assign(event_timestamp=labels.event_timestamp.dt.tz_localize(None))
    for frame, says in [
        (labels.drop(columns="customer_id"), "customer_id"),
        (local, "zone"),
        (labels.assign(receipt=1), "'receipt' already"),
        (labels.to_dict(), "DataFrame"),
    ]:
        with pytest.raises(StichtagError, match=says):
            client.training_set(frame, SET)

    assert (
        client.training_set(local, SET, zone="UTC")
        .filter(like="__")
        .equals(client.training_set(labels, SET).filter(like="__"))
    )


def test_set_that_is_cut_off_is_not_returned() -> None:
    head = b'{"receipt": "r", "rows": 2, "fields": [{"name": "caveats", "kind": "text", "scale": 0}]}\n'
    with pytest.raises(UnavailableError, match="whole"):
        training.read(training.lines(iter([head, b"[null]\n[nu"])), 0, progress=False)
