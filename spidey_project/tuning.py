"""Settings for the whole process. They are a command's to make, never the library's."""

import gc


def tune_collector() -> None:
    """Collect cycles less often, and never among the modules that are loaded by now."""
    gc.freeze()
    gc.set_threshold(30_000, 10, 10)
