from collections.abc import Callable
from typing import Final, Self, final

__all__ = ["VERSION", "Handle", "call_function"]

VERSION: Final[str]

@final
class Handle:
    def __new__(cls, options: str) -> Self: ...
    def call(self, name: str, arguments: str, payload: str, is_cancelled: Callable[[], bool] | None) -> str: ...

def call_function(name: str, arguments: str) -> str: ...
