"""The Scrapy settings that Spidey's spiders can't honour, and what to use in their place."""

from collections.abc import Iterator, Mapping

from spidey_project.options.settings import UserSettings, chosen

# Settings by their names, with the advice for them.
Advice = Mapping[tuple[str, ...], str]

_ADVICE: Advice = {
    ("JOBDIR",): "the store keeps the crawl; give the same crawl_id to resume",
    ("HTTPCACHE_ENABLED",): "use the options cache_ttl and offline",
    ("AUTOTHROTTLE_ENABLED", "CONCURRENT_REQUESTS_PER_IP", "DOWNLOAD_SLOTS"): "use the options concurrency and delay",
    ("DOWNLOAD_DELAY_JITTER", "RANDOMIZE_DOWNLOAD_DELAY"): "use the option delay, which is exact",
    ("COOKIES_ENABLED", "COOKIES_DEBUG"): "use the option cookies or login_url",
    ("HTTPAUTH_USER", "HTTPAUTH_PASS", "HTTPAUTH_DOMAIN"): "put user:password@ in the URL, or use the option header",
    ("REFERER_ENABLED", "REFERRER_POLICY"): "use the option header to send a Referer",
    ("REDIRECT_ENABLED", "REDIRECT_MAX_TIMES"): "redirects are followed for 20 hops; use the option exclude",
    ("METAREFRESH_ENABLED", "METAREFRESH_MAXDELAY"): "a meta refresh is a link; use the option exclude",
    ("HTTPERROR_ALLOW_ALL", "HTTPERROR_ALLOWED_CODES"): "use a processor, which sees every status",
    ("URLLENGTH_LIMIT",): "use the option exclude",
    ("DUPEFILTER_CLASS", "SCHEDULER", "SCHEDULER_DISK_QUEUE"): "the store is the queue; use include and exclude",
    ("DOWNLOADER",): "use DOWNLOADER_MIDDLEWARES or DOWNLOAD_HANDLERS",
    ("COMPRESSION_ENABLED",): "use the option header to send another Accept-Encoding",
    ("DOWNLOAD_VERIFY_CERTIFICATES", "DOWNLOADER_CLIENTCONTEXTFACTORY"): "use the option verify_tls",
    ("DOWNLOAD_TLS_MIN_VERSION", "DOWNLOAD_TLS_MAX_VERSION", "DOWNLOADER_CLIENT_TLS_CIPHERS"): "use OPENSSL_CONF",
    ("DOWNLOAD_BIND_ADDRESS",): "use a proxy, with http_proxy and https_proxy",
    ("DOWNLOAD_WARNSIZE", "DOWNLOAD_FAIL_ON_DATALOSS"): "a body is whole or its page fails; use the option max_size",
    ("DNS_TIMEOUT",): "use the option timeout",
    ("ROBOTSTXT_USER_AGENT", "ROBOTSTXT_PARSER"): "use the options user_agent and obey_robots",
    ("TELNETCONSOLE_ENABLED", "REMOTE_CONTROL_ENABLED"): "use `spidey status`",
}
# Spidey always does these. It does none of the others, so turning one of those off is no conflict.
_ALWAYS_ON = frozenset({"COMPRESSION_ENABLED", "DOWNLOAD_FAIL_ON_DATALOSS", "REDIRECT_ENABLED"})
# Either value may go against an option.
_NEVER_HARMLESS = frozenset({"DOWNLOAD_VERIFY_CERTIFICATES"})


def setting_warnings(settings: UserSettings, more: Advice) -> Iterator[str]:
    """One line for each group of settings that asks for something that will not happen."""
    settings = chosen(settings)
    for names, advice in {**_ADVICE, **more}.items():
        ignored = [name for name in names if name in settings and _conflicts(name, settings[name])]
        if ignored:
            yield f"This spider ignores {' and '.join(ignored)}: {advice}."


def _conflicts(name: str, value: object) -> bool:
    is_off = not value or str(value).lower() in ("0", "false")
    if name in _ALWAYS_ON:
        return is_off
    return not is_off or name in _NEVER_HARMLESS
