"""How long to wait before trying again."""

from datetime import UTC
from email.utils import parsedate_to_datetime


def back_off(failures: int, first: float = 0.5, longest: float = 30) -> float:
    """Doubles with each failure before this one."""
    return min(longest, first * 2.0 ** min(failures, 30))


def retry_after(header: str | None, now: float, longest: float = 120) -> float | None:
    """The seconds that a Retry-After header asks for, up to `longest`."""
    if not header:
        return None
    try:
        if header.strip().replace(".", "", 1).isdecimal():
            seconds = float(header)
        else:
            moment = parsedate_to_datetime(header)
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - now
    except (ValueError, OverflowError):
        return None
    return min(longest, max(0.0, seconds))
