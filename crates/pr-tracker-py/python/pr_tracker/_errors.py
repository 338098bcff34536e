"""An exception for each kind of error."""

from typing import ClassVar


class PrTrackerError(Exception):
    """Something that the tracker could not do. The message says what to do next."""

    code: ClassVar[str]


class InvalidInputError(PrTrackerError, ValueError):
    """An argument makes no sense."""

    code = "invalid_input"


class NoSessionError(PrTrackerError):
    """The call needs a session, and none was given or found."""

    code = "no_session"


class NotFoundError(PrTrackerError):
    """The PR does not exist, is hidden from this login, or is not tracked; or the stream no longer reaches a cursor."""

    code = "not_found"


class LoggedOutError(PrTrackerError):
    """There is no token, or GitHub refused it."""

    code = "logged_out"


class RateLimitedError(PrTrackerError):
    """GitHub said to wait."""

    code = "rate_limited"
    retry_at: int | None = None
    """When GitHub may be asked again, in Unix seconds."""


class NetworkError(PrTrackerError):
    """GitHub could not be reached, or failed."""

    code = "network"


class DisabledError(PrTrackerError):
    """A setting turns it off: `refresh.enabled`, or the lack of `panes.classifier`."""

    code = "disabled"


class ReadOnlyError(PrTrackerError):
    """The state folder cannot be written to, as in a sandbox."""

    code = "read_only"


class LedgerError(PrTrackerError):
    """The ledger is locked, damaged, full or from a newer version."""

    code = "ledger"


class IoError(PrTrackerError):
    """Some other file or program failed."""

    code = "io"


class InternalError(PrTrackerError):
    """A bug in pr-tracker. The tracker can still be used."""

    code = "internal"


_BY_CODE: dict[str, type[Exception]] = {kind.code: kind for kind in PrTrackerError.__subclasses__()}
_BY_CODE["invalid_type"] = TypeError


def error_for(code: str, message: str, retry_at: int | None = None) -> Exception:
    error = _BY_CODE.get(code, InternalError)(message)
    if isinstance(error, RateLimitedError):
        error.retry_at = retry_at
    return error
