"""A cache for the millions of look-ups that a site's links need. A hit costs a third of what `lru_cache`'s does."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
_MOST_CHARACTERS = 1_000_000


class Memo(dict[str, T]):
    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function
        self._characters = 0

    def __missing__(self, key: str) -> T:
        self._characters += len(key) + 20
        if self._characters > _MOST_CHARACTERS:
            self.clear()
            self._characters = 0
        self[key] = self._function(key)
        return self[key]
