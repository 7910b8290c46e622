"""A message's advice in the words of the form, where the commands would name a flag."""

import re

from spidey_project.web.crawl_form import LABELS

_FLAG = re.compile(r"(?<![\w/=-])--(no-)?([a-z][a-z-]+)")
_ASIDE = re.compile(r" \([^()]*\)")
_BEFORE_CLAUSE = re.compile(r"(?=; |, (?:or|and) | or --)")


def in_form_words(message: str) -> str:
    """Advice that the form can't follow is left out. The cause always stays."""
    message = _FLAG.sub(_label, message)
    message = _ASIDE.sub(lambda aside: "" if _FLAG.search(aside[0]) else aside[0], message)
    cause, *clauses = _BEFORE_CLAUSE.split(message)
    return cause + "".join(clause for clause in clauses if not _FLAG.search(clause))


def _label(flag: re.Match[str]) -> str:
    label = LABELS.get(flag[2].replace("-", "_"))
    if label is None:
        return flag[0]
    return f"no tick at “{label}”" if flag[1] else f"“{label}”"
