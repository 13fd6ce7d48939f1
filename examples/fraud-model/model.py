"""Trains one model on point-in-time features and one on today's rows, and lets both score live payments."""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import stichtag

FEATURE_SET = "card_fraud@1"
HELD_OUT_FROM = pd.Timestamp("2026-02-06T00:00:00Z")


def inputs(features: pd.DataFrame) -> pd.DataFrame:
    """The same code takes a training set and a served answer, since both name the features alike."""
    return (
        features.filter(like="__")
        .assign(card__status=features.card__status == "blocked", card__risk_tier=features.card__risk_tier == "high")
        .astype(float)
    )


def train(client: stichtag.Client, labels: pd.DataFrame) -> tuple[Pipeline, str]:
    """The model, and how it does on the last days of its own training set."""
    rows = client.training_set(labels, FEATURE_SET, exclude={"payments": "payment_id"})
    earlier, held_out = rows[rows.event_timestamp < HELD_OUT_FROM], rows[rows.event_timestamp >= HELD_OUT_FROM]
    model = make_pipeline(FunctionTransformer(inputs), SimpleImputer(), StandardScaler(), LogisticRegression())
    model.fit(earlier, earlier.is_fraud)
    return model, caught(held_out.is_fraud, model.predict(held_out))


def score(client: stichtag.Client, model: Pipeline, payments: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """What a scoring service does with each payment. Gives the features that it was served."""
    for payment in payments.to_dict("records"):
        decision = f"payment-{payment['payment_id']}"
        read = client.features(
            FEATURE_SET,
            {"card_id": payment["card_id"], "customer_id": payment["customer_id"]},
            request={"amount": payment["amount"], "counterparty": payment["counterparty"]},
            exclude={"payments": payment["payment_id"]},
            as_of=payment["event_timestamp"],
            decision=decision,
            model="logistic-1",
        )
        probability = model.predict_proba(pd.DataFrame([read.values]))[0, 1]
        client.add_result(decision, {"score": round(probability, 2), "block": probability > 0.5})
        yield read.values


def caught(is_fraud: "pd.Series[bool]", blocked: "pd.Series[bool]") -> str:
    return f"{(is_fraud & blocked).sum()} of {is_fraud.sum()} frauds, {(~is_fraud & blocked).sum()} false alarms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="what Fraud.java has generated")
    parser.add_argument("--naive-url", required=True, help="the service that has only today's rows")
    arguments = parser.parse_args()
    labels, live = (
        pd.read_csv(arguments.folder / name, parse_dates=["event_timestamp"]) for name in ("labels.csv", "live.csv")
    )
    # The first weeks are imported, and the naive service's history starts with them. Any other caveat is shown.
    warnings.filterwarnings("ignore", "reconstructed", stichtag.CaveatWarning)

    with stichtag.Client() as client, stichtag.Client(arguments.naive_url) as naive:
        models = {"point in time": train(client, labels), "today's rows": train(naive, labels)}
        served = pd.DataFrame(score(client, models["point in time"][0], live))
    for name, (model, offline) in models.items():
        print(f"{name:<14} offline: {offline:<32} live: {caught(live.is_fraud, model.predict(served))}")


if __name__ == "__main__":
    main()
