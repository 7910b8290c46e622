"""Who has signed in. A browser holds a random value, and never the token."""

import secrets
import threading
import time

LIFETIME_SECONDS = 30 * 86400
_MOST = 1000


class Sessions:
    """They are kept in memory, so a restart signs everyone out."""

    def __init__(self) -> None:
        self._ends: dict[str, float] = {}
        self._lock = threading.Lock()

    def begin(self) -> str:
        value = secrets.token_urlsafe()
        with self._lock:
            self._ends[value] = time.time() + LIFETIME_SECONDS
            if len(self._ends) > _MOST:
                del self._ends[next(iter(self._ends))]
        return value

    def has(self, value: str) -> bool:
        return self._ends.get(value, 0) > time.time()

    def end(self, value: str) -> None:
        with self._lock:
            self._ends.pop(value, None)
