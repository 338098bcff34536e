"""Record the pull requests that coding agents open, watch them on GitHub, and hand the news back.

`Tracker` shares its ledger with the `pr-tracker` command. Results are plain dicts, described in `pr_tracker.types`.
"""

from . import types
from ._errors import (
    DisabledError,
    InternalError,
    InvalidInputError,
    IoError,
    LedgerError,
    LoggedOutError,
    NetworkError,
    NoSessionError,
    NotFoundError,
    PrTrackerError,
    RateLimitedError,
    ReadOnlyError,
)
from ._functions import classify, diff_events, diff_next, excerpt_log, extract_urls, group_stacks, ledger_schema
from ._native import VERSION
from ._tracker import Tracker

__version__: str = VERSION

__all__ = [
    "DisabledError",
    "InternalError",
    "InvalidInputError",
    "IoError",
    "LedgerError",
    "LoggedOutError",
    "NetworkError",
    "NoSessionError",
    "NotFoundError",
    "PrTrackerError",
    "RateLimitedError",
    "ReadOnlyError",
    "Tracker",
    "classify",
    "diff_events",
    "diff_next",
    "excerpt_log",
    "extract_urls",
    "group_stacks",
    "ledger_schema",
    "types",
]
