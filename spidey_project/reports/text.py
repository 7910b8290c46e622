"""Crawled text made harmless, and addresses as people know them."""

import os
import re
import sys
from contextlib import suppress
from urllib.parse import unquote

from spidey_project.base.net.urls import is_file, path_of, readable_escapes
from spidey_project.base.wording import printable
from spidey_project.processors.findings import Finding, Referrer

_FILE_URL = re.compile(r"file://\S+")
_PUNYCODE = re.compile("(?:(?<=//)|(?<=[.]))xn--[a-z0-9-]+")


def print_error(message: object) -> None:
    print(f"spidey: {printable(message)}", file=sys.stderr)


def address(url: str) -> str:
    """Give a `file:` URL as a path from the current folder, and any other as it is."""
    if not is_file(url):
        return url
    location, hash_sign, fragment = url.partition("#")
    try:
        path = path_of(location)
        slash = "/" if path.endswith("/") else ""
        return f"{os.path.relpath(path)}{slash}{hash_sign}{fragment}"
    except ValueError:
        return url


def readable(text: str) -> str:
    """Give a URL, or a sentence with some, as an address bar shows it. Spaces and signs stay escaped."""

    def in_unicode(label: re.Match[str]) -> str:
        with suppress(UnicodeError):
            return label[0].encode().decode("idna")
        return label[0]

    return _PUNYCODE.sub(in_unicode, readable_escapes(text))


def searchable(text: str) -> str:
    """Give what is the same however a URL's letters are escaped or cased."""
    return unquote(readable(text)).lower()


def with_addresses(text: str) -> str:
    """Give a sentence with each `file:` URL in it as a path."""
    return _FILE_URL.sub(lambda url: address(url[0]), text)


def target_of(finding: Finding) -> str:
    """Give where a bad link leads. An invalid one leads nowhere, so it stays as it was written."""
    return finding.url if finding.is_invalid else address(finding.url)


def position_of(referrer: Referrer) -> str:
    """Give `file:line:column`, which editors and CI jump to."""
    return ":".join(filter(None, (referrer.name, line_of(referrer))))


def line_of(referrer: Referrer) -> str:
    return ":".join(str(number) for number in (referrer.line, referrer.column) if number) if referrer.line else ""


def label_of(referrer: Referrer) -> str:
    """Give the link's text, or else its element."""
    return referrer.text or (f"<{referrer.element}>" if referrer.element else "")


def labelled(link: str, referrer: Referrer) -> str:
    label = f'"{referrer.text}"' if referrer.text else label_of(referrer)
    return f"{link} {label}" if label else link


def advice_of(finding: Finding) -> str:
    """For example, `should be guide.html (a typo)`."""
    if not finding.suggestion:
        return ""
    url, reason, is_sure = finding.suggestion
    return f"{'should be' if is_sure else 'perhaps'} {address(url)} ({reason})"


def message_of(finding: Finding, referrer: Referrer) -> str:
    """Say all that is known of a place, for a reader who is shown its line."""
    advice = f"; {advice_of(finding)}" if finding.suggestion else ""
    link = labelled(referrer.href or target_of(finding), referrer)
    return f"{link} is {finding.verdict.verdict} ({finding.reason}){advice}"
