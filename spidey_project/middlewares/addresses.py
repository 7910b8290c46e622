import asyncio
from functools import partial

from scrapy import Request

from spidey_project.base.errors import Cause, NetworkError, ShortageError
from spidey_project.base.net.urls import host_of, ip_address, is_private
from spidey_project.download.policy import FetchPolicy
from spidey_project.download.resolver import addresses_of, refuse_private
from spidey_project.download.shortages import outlast_shortage
from spidey_project.download.visit import Purpose, terms_of, visit_of


class AddressRuleMiddleware:
    """Keeps a crawl away from private addresses if it starts on the public internet, or a visitor asked for it."""

    async def process_request(self, request: Request) -> None:
        visit = visit_of(request)
        policy = visit.policy
        host = host_of(request.url)
        if not policy.public_only and (policy.config.allow_private or host in policy.start_hosts):
            return
        if visit.purpose is Purpose.LOGIN and host == host_of(policy.config.login_url or ""):
            return
        await outlast_shortage(partial(self._apply, request, policy, host), policy.halt, terms_of(request).timeout)

    async def _apply(self, request: Request, policy: FetchPolicy, host: str) -> None:
        terms = terms_of(request)
        try:
            async with policy.halt.guard(terms.timeout):
                if not (policy.public_only or await _starts_public(policy)):
                    return
                if request.meta.get("proxy") or ip_address(host):
                    # In these cases the transport looks up no name.
                    refuse_private(host, await addresses_of(host))
                else:
                    # It checks the very address that it connects to, so the name can't change in between.
                    terms.public_only = True
        except TimeoutError:
            raise NetworkError(Cause.TIMEOUT, f"no answer from the name server within {terms.timeout:g} s") from None


async def _starts_public(policy: FetchPolicy) -> bool:
    if policy.starts_public is None:
        policy.starts_public = asyncio.ensure_future(_any_public(policy.start_hosts))
    try:
        return await asyncio.shield(policy.starts_public)
    except ShortageError:
        policy.starts_public = None
        raise


async def _any_public(hosts: frozenset[str]) -> bool:
    """A name that does not resolve counts as public, since a proxy may know it."""
    for host in sorted(hosts):
        addresses = await addresses_of(host)
        if not addresses or not all(map(is_private, addresses)):
            return True
    return False
