"""Features, training sets and audited decisions from a stichtag service."""

from stichtag.answers import Caveat, Features, View
from stichtag.client import Client
from stichtag.errors import CaveatWarning, StichtagError, UnavailableError

__all__ = ["Caveat", "CaveatWarning", "Client", "Features", "StichtagError", "UnavailableError", "View"]
