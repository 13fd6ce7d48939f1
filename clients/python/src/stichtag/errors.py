"""What the client raises, and what it warns of."""

import inspect
import warnings
from collections.abc import Mapping
from typing import Any


class StichtagError(Exception):
    """A refusal. `code` is stable, and `hint` says what to do next."""

    def __init__(self, code: str, detail: str, hint: str = "", status: int | None = None) -> None:
        super().__init__(code, detail, hint, status)
        self.code = code
        self.detail = detail
        self.hint = hint
        self.status = status

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}" + ("" if self.hint in self.detail else f" {self.hint}")


class UnavailableError(StichtagError):
    """The service is busy, or it or its store cannot be reached. Trying again is safe."""


class CaveatWarning(UserWarning):
    """Something that an answer does not know. Its text starts with its `code`."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


def from_problem(problem: Mapping[str, Any]) -> StichtagError:
    kind = UnavailableError if problem["status"] in (502, 503, 504) else StichtagError
    return kind(problem["code"], problem["detail"], problem["next"], problem["status"])


def warn(code: str, detail: str) -> None:
    """Warns at the caller's line. Python would show a warning of that line only once, and each answer needs its own."""
    frame = inspect.currentframe()
    while frame and frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    assert frame is not None
    warnings.warn_explicit(
        CaveatWarning(code, detail), CaveatWarning, frame.f_code.co_filename, frame.f_lineno, registry={}
    )
