"""When a watch runs: at even steps on the clock of a time zone."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from spidey_project.base.errors import UsageError, unknown
from spidey_project.base.wording import counted
from spidey_project.options import values

HOUR, DAY, WEEK = 3600, 86400, 7 * 86400
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
LONGEST = 366 * DAY
_UNITS = {"week": WEEK, "day": DAY, "hour": HOUR, "minute": 60, "second": 1}
_WORDS = {"hour": "1h", "hourly": "1h", "day": "1d", "daily": "1d", "week": "1w", "weekly": "1w"}
_TIME = re.compile(r"(?:(?P<day>[a-z]{3,9}),? +)?(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)(?::00)?)? ?(?P<half>[ap]m)?")


class Schedule(NamedTuple):
    """It is stored by name."""

    every: int
    # One of its times, in ISO 8601 and with no offset, so that it stays put when the clocks change.
    anchor: str
    zone: str

    @classmethod
    def parse(cls, every: str, at: str | None, zone: str | None, now: float) -> "Schedule":
        """Without `at`, the times are counted from now. Raises UsageError."""
        seconds = values.named("every", _interval, every)
        zone = values.named("zone", _zone, zone) if zone else _own_zone()
        anchor = datetime.fromtimestamp(int(now), ZoneInfo(zone)).replace(tzinfo=None)
        if at:
            anchor = values.named("at", lambda text: _time_from(text, anchor, seconds), at)
        return cls(seconds, anchor.isoformat(), zone)

    @property
    def start(self) -> datetime:
        return datetime.fromisoformat(self.anchor).replace(tzinfo=ZoneInfo(self.zone))

    def after(self, moment: float) -> float:
        """Give its first time that is later than `moment`."""
        # By the clock, shorter steps would leave out the hour that comes twice in autumn.
        start = self.start if self.every > HOUR else self.start.astimezone(UTC)
        # The clocks change by two hours at most.
        steps = int((moment - start.timestamp()) // self.every) - 2
        while (time := (start + timedelta(seconds=steps * self.every)).timestamp()) <= moment:
            steps += 1
        return time

    def local(self, moment: float) -> str:
        return f"{datetime.fromtimestamp(moment, ZoneInfo(self.zone)):%Y-%m-%d %H:%M %Z}"

    @property
    def in_words(self) -> str:
        """For example, `every week on Monday at 03:00 (Europe/Berlin)`."""
        unit, seconds = next(each for each in _UNITS.items() if self.every % each[1] == 0)
        words = f"every {unit if self.every == seconds else counted(self.every // seconds, unit)}"
        if seconds == WEEK:
            words += f" on {WEEKDAYS[self.start.weekday()]}"
        if seconds >= HOUR:
            words += f" {'from' if seconds == HOUR else 'at'} {self.start:%H:%M} ({self.zone})"
        return words


def _interval(value: object) -> int:
    text = str(value).strip().lower()
    text = re.sub(r"(?<=[\d ])(w|d|h|m|s)(eek|ay|our|inute|in|econd|ec)s?\b", r"\1", _WORDS.get(text, text))
    try:
        seconds = values.duration(text)
    except ValueError:
        seconds = 0
    # A bare number may mean hours or days, and `1M` a month.
    if not (text[-1:].isalpha() and not re.search(r"\d *M *$", str(value)) and 1 <= seconds <= LONGEST):
        raise ValueError(f"expected a time of up to a year, such as 6h, 1d or 1w, not {value!r}")
    return round(seconds)


def _zone(value: object) -> str:
    zones = {name.lower(): name for name in available_timezones()}
    name = str(value).strip().replace(" ", "_")
    if name.lower() not in zones:
        # The nearest spelling of an offset is another offset.
        if re.search(r"\d", name):
            raise ValueError(f"expected a place such as Europe/Berlin, not {name!r}")
        raise ValueError(unknown("time zone", name, sorted(zones.values())))
    return zones[name.lower()]


def _own_zone() -> str:
    from tzlocal import get_localzone_name

    try:
        return _zone(get_localzone_name() or "UTC")
    except (LookupError, ValueError):
        raise UsageError("zone: this machine's has no name; give one, such as --zone Europe/Berlin") from None


def _time_from(text: str, now: datetime, every: int) -> datetime:
    """Give its next time, or today's if the steps are shorter than a day."""
    match = _TIME.fullmatch(text.strip().lower())
    days = [number for number, name in enumerate(WEEKDAYS) if match and name.lower().startswith(match["day"] or "")]
    if not (match and days and int(match["hour"]) < (13 if match["half"] else 24) and int(match["minute"] or 0) < 60):
        raise ValueError(f"expected a time such as 03:00, 3am or 'Monday 03:00', not {text!r}")
    if match["day"] and every % WEEK:
        raise ValueError("a day of the week needs a schedule of whole weeks")
    hour = int(match["hour"]) % 12 + 12 * (match["half"] == "pm") if match["half"] else int(match["hour"])
    time = now.replace(hour=hour, minute=int(match["minute"] or 0), second=0)
    while (time <= now and every >= DAY) or time.weekday() not in days:
        time += timedelta(days=1)
    return time
