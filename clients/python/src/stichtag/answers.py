"""The service's answers."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class Caveat:
    code: str
    detail: str


@dataclass(frozen=True)
class Features:
    """One read. Sent back, its receipt gives the same values whatever has happened since."""

    values: dict[str, Any]
    caveats: list[Caveat]
    as_of: datetime
    receipt: str


@dataclass(frozen=True)
class View:
    """`entity` and `request` name what a read must give, and `features` has each feature's type."""

    name: str
    table: str
    entity: list[str]
    request: list[str]
    features: dict[str, str]
