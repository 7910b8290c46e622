"""The `spidey` program. A command imports what it needs when it runs, so that `--help` is quick."""

import errno
import sys
from collections.abc import Sequence
from importlib import import_module

from spidey_project.base.errors import ExitCode, SpideyError
from spidey_project.base.files import give_up_output
from spidey_project.base.tuning import quieten_libraries, tune_collector
from spidey_project.cli.parser import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    # Importing Scrapy alone would set off hundreds of collections.
    tune_collector()
    quieten_libraries()
    for stream in (sys.stdout, sys.stderr):
        # Under cron, the locale may not hold what a site's pages do.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        arguments = build_parser().parse_command(sys.argv[1:] if argv is None else argv)
        module, _, function = arguments.run.partition(":")
        code = int(getattr(import_module(f"{__name__}.{module}"), function)(arguments))
        sys.stdout.flush()
    except SpideyError as error:
        from spidey_project.reports.text import print_error

        print_error(error)
        return error.exit_code
    except KeyboardInterrupt:
        return ExitCode.PAUSED
    except OSError as error:
        if error.filename or error.errno not in (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        failure = give_up_output(error)
        # A reader such as `head` has merely had enough.
        if error.errno != errno.EPIPE:
            print(f"spidey: {failure}", file=sys.stderr)
        return ExitCode.FAILED
    return code
