"""One packaged service for all tests, with the fraud example's ledger."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

from stichtag import Client

ROOT = Path(__file__).parents[3]
LAUNCHER = ROOT / "target/dist/bin/stichtag"
KEY = "key-of-the-tests-0123456789"
HABITS = """
table: payments
entity: card_id
features:
  last_amounts: last(amount, 2)
  last_returns: {value: "last(amount, 2)", where: status = 'charged_back'}
  returned: {value: sum(amount), by: currency, where: status = 'charged_back'}
  last_payee: last(counterparty)
  settled: {value: sum(amount), where: status = 'settled'}
  returns: {value: count(*), where: status = 'charged_back'}
"""


@dataclass(frozen=True)
class Service:
    url: str
    folder: Path
    key: str = KEY

    def run(self, *arguments: object) -> str:
        command = [LAUNCHER, *map(str, arguments), "--url", self.url]
        return subprocess.check_output(command, env=os.environ | {"STICHTAG_TOKEN": KEY}, text=True)


@pytest.fixture(scope="session")
def service() -> Iterator[Service]:
    # Not under pytest's folder, which the store's own user cannot enter when the tests run as root.
    with tempfile.TemporaryDirectory() as name, socket.socket() as probe:
        folder = Path(name)
        folder.chmod(0o755)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        project = shutil.copytree(ROOT / "examples/fraud", folder / "project")
        (project / "features/habits.yaml").write_text(HABITS)
        command = [LAUNCHER, "serve", "--project", project, "--data-dir", folder / "store", "--port", str(port)]
        with subprocess.Popen(command, env=os.environ | {"STICHTAG_API_KEYS": f"tests:operate+ingest:{KEY}"}) as pod:
            try:
                subprocess.run(["java", project / "Fraud.java", "generate", folder], check=True)
                served = Service(f"http://127.0.0.1:{port}", folder)
                served.run("wait")
                served.run("replay", folder / "changes.jsonl")
                for table in ("customers", "cards", "rates", "payments"):
                    served.run("import", table, folder / f"{table}.csv")
                served.run("watermark", "cards", "--through", "2026-02-12T00:00:00Z")
                yield served
            finally:
                pod.terminate()


@pytest.fixture
def client(service: Service) -> Iterator[Client]:
    with Client(service.url, service.key) as connected:
        yield connected


@pytest.fixture
def labels(service: Service) -> pd.DataFrame:
    """Those since CDC started, which have no caveat but for their windows."""
    frame = pd.read_csv(service.folder / "labels.csv", parse_dates=["event_timestamp"])
    return frame[frame.event_timestamp > "2026-02-06"]
