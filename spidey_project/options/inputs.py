"""From what users type and save to a SpideyConfig."""

import re
import sys
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

from spidey_project.base.errors import UsageError
from spidey_project.base.files import user_path
from spidey_project.base.net import urls
from spidey_project.base.net.encodings import decode
from spidey_project.options import values
from spidey_project.options.config import SpideyConfig, parse_option
from spidey_project.options.paths import with_file_urls
from spidey_project.options.redirect_file import Expected, expected_in, resolved
from spidey_project.options.settings import UserSettings, options_in

OWN_CONFIG = "spidey.toml"


def given_options(
    arguments: Mapping[str, Any], settings: UserSettings, own: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Merge the user's options: arguments, over the `config` file, over a spider's `own`, over settings."""
    options = options_in(settings) | dict(own or {})
    if arguments.get("config"):
        options |= _read_config(arguments["config"])
    return options | {name: value for name, value in arguments.items() if name != "config"}


def check_own_config(arguments: Mapping[str, Any]) -> None:
    """A file that nobody named may have come with a clone, or be meant for another site. It must leak no secret."""
    options = _read_config(OWN_CONFIG)
    advice = f"to use it all the same, give --config {OWN_CONFIG}; to go without it, --config ''"
    if any(field.partition("=")[2].startswith("env:") for field in options.get("login_field", ())):
        raise UsageError(f"{OWN_CONFIG} would send a variable of your environment to a site; {advice}")
    if options.get("notify"):
        raise UsageError(f"{OWN_CONFIG} would send the findings to a target of its own; {advice}")
    has_secrets = options.keys() & {"header", "login_field"}
    sites = set(map(urls.site_of, options.get("url", ())))
    given = parse_option("url", [url for url in arguments.get("url", ()) if url != "-"])
    if has_secrets and sites and (arguments.get("targets") or not sites.issuperset(map(urls.site_of, given))):
        raise UsageError(f"{OWN_CONFIG} has credentials for another site; {advice}")


def build_config(options: Mapping[str, Any]) -> SpideyConfig:
    return with_targets(SpideyConfig(**options))


def with_targets(config: SpideyConfig) -> SpideyConfig:
    """Return `config` with the URLs of its `targets` file among its start URLs, and no password in any."""
    given = list(config.url)
    if config.targets:
        given += [listed_url(where, word) for where, word in read_targets(config.targets)]
        if not (given or config.path):
            raise UsageError(f"{config.targets} lists no URL; give at least one start URL")
    config = with_file_urls(config)
    if not given:
        if config.path:
            return _with_expected_redirects(config.replace(targets=None))
        raise UsageError("url: give at least one start URL")
    start_urls, logins = zip(*map(urls.split_login, given), strict=True)
    if len(set(logins)) > 1:
        raise UsageError("url: the start URLs must all have the same user and password, or none")
    header = config.header
    if logins[0]:
        header += (urls.login_header(logins[0]),)
    tidied = [urls.without_params(urls.remapped(url, config.remap), config.ignore_param) for url in start_urls]
    return _with_expected_redirects(config.replace(url=tidied, header=header, targets=None))


def _with_expected_redirects(config: SpideyConfig) -> SpideyConfig:
    """Put the file's rows in place of its name, so that they are stored with the crawl."""
    pairs = [Expected("expect_redirect", *pair.split(" ")) for pair in config.expect_redirect]
    if config.expect_redirects:
        pairs += expected_in(read_text(config.expect_redirects), config.expect_redirects)
    if not pairs:
        return config
    return config.replace(expect_redirect=resolved(pairs, config), expect_redirects=None)


def listed_url(where: str, word: str) -> str:
    # A column heading or a title must not become a host to crawl.
    if not values.URL_START.match(word):
        raise UsageError(f"{where}: {urls.hide_password(word)!r} is not a URL; start a comment with #")
    return values.named(where, urls.start_url, word)


def read_targets(path: str) -> Iterator[tuple[str, str]]:
    """Yield each URL in a targets file, with its place for messages."""
    return listed_words(read_text(path), path)


def listed_words(text: str, path: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(text.splitlines(), 1):
        uncommented = re.sub(r"(^|\s)#.*", "", line.replace("\u200b", ""))
        for word in uncommented.split():
            # Spreadsheets quote cells, and end rows with separators.
            url = re.sub(r"^[\"'<“](.*)[\"'>”]$", r"\1", word.strip(",;"))
            if url:
                yield f"{path}, line {number}", url


def read_text(path: str) -> str:
    """Read a text file as any editor saves it. The path `-` is standard input."""
    try:
        data = sys.stdin.buffer.read() if path == "-" else user_path(path).read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    return text_of(data, path)


def text_of(data: bytes, name: str) -> str:
    """Give the text of a user's file."""
    text, _ = decode(data)
    if "\0" in text or text.endswith("\ufffd"):
        raise UsageError(f"{name}: cannot tell the text's encoding; save the file as UTF-8")
    # Joined files have a BOM in the middle, and DOS ends a file with Ctrl-Z.
    text = text.replace("\ufeff", "").rstrip("\x1a")
    return re.sub(r"\r\n?", "\n", text)


def _read_config(path: str) -> dict[str, Any]:
    text = read_text(path)
    try:
        options = {name.replace("-", "_"): value for name, value in tomllib.loads(text).items()}
        return {name: parse_option(name, value) for name, value in options.items()}
    except (tomllib.TOMLDecodeError, UsageError) as error:
        raise UsageError(f"{path}: {error}") from None
