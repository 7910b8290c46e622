"""Settings for the whole process. They are a command's to make, never the library's."""

import gc
import logging
import sys
import warnings

# They log each page that they can make nothing of, which Spidey counts as a failed article.
_TALKATIVE_LIBRARIES = ("trafilatura", "htmldate", "courlan")


def tune_collector() -> None:
    """Collect cycles less often, and never among the modules that are loaded by now."""
    gc.freeze()
    gc.set_threshold(30_000, 10, 10)


def quieten_libraries() -> None:
    """Keep other packages' warnings off standard error, which cron mails. PYTHONWARNINGS brings them back."""
    # Scrapy leaves the level to its handlers, so the driver would spell out every command for a log that drops it.
    logging.getLogger("pymongo").setLevel(logging.WARNING)
    if sys.warnoptions:
        return
    warnings.simplefilter("ignore")
    for name in _TALKATIVE_LIBRARIES:
        logging.getLogger(name).setLevel(logging.CRITICAL)
