"""What a crawl signs in with. Only the process that was given the options reads it, and nothing stores it."""

import os
import time
from dataclasses import dataclass, field

from spidey_project.base.errors import SpideyError, UsageError
from spidey_project.base.net.urls import host_of, ip_address, is_within
from spidey_project.options.config import SpideyConfig
from spidey_project.options.cookie_files import SavedCookie, read_cookies
from spidey_project.options.values import FROM_ENVIRONMENT
from spidey_project.plan.jobs import Cookie
from spidey_project.plan.unsafe import has_credentials


@dataclass(frozen=True)
class Credentials:
    cookies: tuple[Cookie, ...] = field(default=(), repr=False)
    # The values for the login form, by their fields' names.
    fields: dict[str, str] = field(default_factory=dict, repr=False)


def load_credentials(config: SpideyConfig) -> Credentials:
    """Read the cookie file and the environment. Raises SpideyError."""
    if config.login_field and not config.login_url:
        raise UsageError("login_field: give the form's page too, with --login-url")
    if config.login_url and not config.login_field:
        raise UsageError("login_url: give the form's values with --login-field NAME=VALUE; they are never stored")
    if config.offline and (config.signs_in or has_credentials(config.header)):
        raise UsageError("offline: pages that are fetched with a login, a password or a secret header are never cached")
    cookies = _own_cookies(config, config.cookies) if config.cookies else []
    return Credentials(tuple(map(_as_header, cookies)), dict(map(_name_and_value, config.login_field)))


def _name_and_value(assignment: str) -> tuple[str, str]:
    name, _, value = assignment.partition("=")
    if not value.startswith(FROM_ENVIRONMENT):
        return name, value
    variable = value.removeprefix(FROM_ENVIRONMENT)
    # CI systems make a secret that they withhold an empty variable.
    if not os.environ.get(variable):
        raise UsageError(f"login_field: {name} needs the environment variable {variable}, which is not set or is empty")
    return name, os.environ[variable]


def _own_cookies(config: SpideyConfig, path: str) -> list[SavedCookie]:
    """Give the live cookies of the crawl's sites. A browser's export also has those of every other."""
    hosts = [host_of(url) for url in (*config.url, config.login_url) if url]
    sites = [host.removeprefix("www.") for host in hosts] + list(config.allowed_domain)
    own = [cookie for cookie in read_cookies(path) if any(_may_concern(cookie, site) for site in sites)]
    live = [cookie for cookie in own if cookie.expires > time.time()]
    if live or config.login_url:
        return live
    if own:
        raise SpideyError(f"the cookies for {sites[0]} in {path} have expired; sign in, and save them again")
    raise UsageError(f"{path} has no cookie for {', '.join(sites[:3])}")


def _may_concern(cookie: SavedCookie, site: str) -> bool:
    return is_within(cookie.host, site) or (cookie.has_subdomains and is_within(site, cookie.host))


def _as_header(cookie: SavedCookie) -> Cookie:
    """It has no expiry, since a browser would have been given a later one by the time that it is reached."""
    header = f"{cookie.name}={cookie.value}; Path={cookie.path}"
    if cookie.has_subdomains and "." in cookie.host and not ip_address(cookie.host):
        header += f"; Domain={cookie.host}"
    if cookie.is_secure:
        header += "; Secure"
    return Cookie(f"https://{cookie.host}/", header)
