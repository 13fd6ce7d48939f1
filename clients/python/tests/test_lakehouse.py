"""DuckDB and a local Spark read an export with the manual's SQL, and get the service's values."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from conftest import ROOT, Service
from pyspark.sql import SparkSession

Query = Callable[[str], list[tuple[object, ...]]]
VIEW = re.findall(r"```sql\n(CREATE .*?);", (ROOT / "docs/guides/export.md").read_text(), re.DOTALL)[0]


@pytest.fixture(scope="module")
def lake(service: Service) -> Path:
    service.run("export", "history", service.folder / "lake")
    service.run("replay", service.folder / "live.jsonl")
    assert "new or changed" in service.run("export", "history", service.folder / "lake")
    return service.folder / "lake"


@pytest.fixture(params=["duckdb", "spark"])
def query(request: pytest.FixtureRequest, lake: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Query]:
    if request.param == "duckdb":
        with duckdb.connect() as duck:
            duck.read_parquet(f"{lake}/payments/*/*.parquet").create_view("files")
            yield lambda sql: duck.execute(sql).fetchall()
        return
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {
        "spark.ui.enabled": False,
        "spark.sql.shuffle.partitions": 1,
        "spark.sql.warehouse.dir": str(lake.parent / "warehouse"),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xverify:none",
    }
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as spark:
        spark.read.parquet(str(lake / "payments")).createTempView("files")
        yield lambda sql: [tuple(row) for row in spark.sql(sql).collect()]


@pytest.fixture(scope="module")
def served(service: Service, lake: Path) -> pd.DataFrame:
    file = lake.parent / "all.parquet"
    instants = "2026-01-20T00:00:00Z,2026-02-05T00:00:00Z,2026-02-09T00:00:00Z,2026-02-19T00:00:00Z"
    service.run("export", "features", "--features", "habits:settled,habits:returns", "--at", instants, "-o", file)
    return pd.read_parquet(file)


def test_history_gives_the_features_of_all_entities(query: Query, served: pd.DataFrame) -> None:
    query(VIEW)
    assert served.habits__returns.max() == 4
    for instant, ours in served.groupby("event_timestamp"):
        theirs = query(f"""
            SELECT card_id, sum(CASE status WHEN 'settled' THEN amount ELSE 0 END), count_if(status = 'charged_back')
            FROM payments WHERE __valid_from <= '{instant}' AND (__valid_to IS NULL OR __valid_to > '{instant}')
            GROUP BY card_id""")
        assert set(theirs) == {(r.card_id, Decimal(r.habits__settled), r.habits__returns) for r in ours.itertuples()}
