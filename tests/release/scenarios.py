"""The commands that 0.1.0 ran to make the fixtures, which the tests give again."""

from typing import NamedTuple

from tests.release.site import AWAY, HOME, TICKET, link, page

CRAWL = ["crawl", f"{HOME}/"]
SAVING = ["--processors", "word-counter,broken-link-detector,file-output"]
CHECK = ["check", f"{HOME}/staff.html"]
NIGHTLY = [*CHECK, "--quiet", "--fail-on", "new", "--output-dir", "latest"]
THIRD_NIGHT_FAILS = ["--fail-after", "3"]
NAMED = ["--crawl-id", "old", "--output-dir", "out"]
POLL = ["feeds", "poll", "--config", "feeds.yaml", "--once"]
# An inflection, a word of a downloaded article, a Russian inflection, and a word of a crawled page.
QUERIES = ["bridge", "tarantula", "паутины", "Anansi"]


class Pause(NamedTuple):
    # The URL and cookie of the request that was in flight.
    held: list
    # What a resume must be given again, since a store keeps only its digest.
    secret: list


PAUSED_CHECKS = {
    # /gate has answered, so the cookie is only in its stored outcome.
    "check-in-first-walk": Pause([f"{HOME}/turnstile", None], []),
    # The cookie is in the job that is still open.
    "check-in-second-walk": Pause([f"{HOME}/gate", TICKET], []),
    "check-in-externals": Pause([f"{AWAY}/missing.html", None], ["--header", "X-Team: weavers"]),
}


def edit_overnight(site):
    """Mends one link, and breaks another."""
    site.routes[f"{HOME}/gone.html"] = page("The guide")
    site.routes[f"{HOME}/members.html"] = page("The list", link("/typo.html", "Anansi"))
