"""Values to and from the JSON that the native module speaks."""

import json
import os
from collections.abc import Mapping, Set
from typing import Any

from ._errors import error_for

Payload = Mapping[str, object] | str | bytes


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return list(value)
    raise TypeError(f"a value of type {type(value).__name__} cannot be passed to pr-tracker")


_ENCODER = json.JSONEncoder(default=_plain, allow_nan=False)


def encode(arguments: Mapping[str, object]) -> str:
    return _ENCODER.encode({name: value for name, value in arguments.items() if value is not None})


def encode_payload(payload: Payload) -> str:
    if isinstance(payload, Mapping):
        try:
            return _ENCODER.encode(payload)
        except ValueError:
            # JSON has no NaN, and one in a tool's result must not cost the PR beside it.
            lenient = json.dumps(payload, default=_plain)
            return json.dumps(json.loads(lenient, parse_constant=lambda _: None))
    if isinstance(payload, bytes):
        return payload.decode(errors="replace")
    if isinstance(payload, str):
        return well_formed(payload)
    raise TypeError(f"payload: expected a dict, or JSON as str or bytes, not {type(payload).__name__}")


def well_formed(text: str) -> str:
    """Replaces lone surrogates, which a program's output has after `surrogateescape`, and which Rust refuses."""
    return text.encode(errors="replace").decode() if isinstance(text, str) else text


def decode(envelope: str) -> Any:
    outcome = json.loads(envelope)
    if "error" in outcome:
        raise error_for(**outcome["error"])
    return outcome["ok"]
