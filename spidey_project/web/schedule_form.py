"""A schedule as the fields of a form."""

from collections.abc import Mapping

from spidey_project.base.errors import UsageError
from spidey_project.options import values
from spidey_project.watching.schedule import DAY, HOUR, LONGEST, WEEK, WEEKDAYS, Schedule

_LABELS = {"at": "Time", "zone": "Time zone"}


def fields_of(schedule: Schedule | None) -> dict[str, str]:
    """With no schedule, the browser fills in its own zone."""
    if schedule is None:
        return {"repeat": "day", "hours": "6", "weekday": WEEKDAYS[0], "time": "03:00", "zone": ""}
    repeat = {DAY: "day", WEEK: "week"}.get(schedule.every, "hours")
    return {
        "repeat": repeat,
        "hours": str(max(1, schedule.every // HOUR)) if repeat == "hours" else "6",
        "weekday": WEEKDAYS[schedule.start.weekday()],
        "time": f"{schedule.start:%H:%M}",
        "zone": schedule.zone,
    }


def schedule_of(fields: Mapping[str, str], now: float) -> Schedule:
    """Raises UsageError, which begins with a field's label."""
    repeat, at = fields.get("repeat", "day"), fields.get("time", "")
    if not at:
        raise UsageError("Time: give one, such as 03:00")
    every = "1d"
    if repeat == "week":
        every, at = "1w", f"{fields.get('weekday', '')} {at}"
    elif repeat == "hours":
        hours = values.named("Hours", values.whole(1), fields.get("hours", ""))
        if hours * HOUR > LONGEST:
            raise UsageError(f"Hours: give at most {LONGEST // HOUR}, which is a year")
        every = f"{hours}h"
    try:
        return Schedule.parse(every, at, fields.get("zone", "UTC"), now)
    except UsageError as error:
        name, _, cause = str(error).partition(": ")
        raise UsageError(f"{_LABELS[name]}: {cause}") from None
