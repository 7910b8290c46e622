import asyncio
from time import monotonic
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from spidey_project.download.cookies import Jar
from spidey_project.download.login.signing_in import SigningIn
from spidey_project.download.login.signs import may_be_refusal, shows_text
from spidey_project.download.login.state import Login, SiteSession
from spidey_project.download.policy import FetchPolicy
from spidey_project.download.responses import is_html_page, redirect_target
from spidey_project.download.visit import Purpose, Visit, visit_of
from spidey_project.errors import CrawlError, FetchError
from spidey_project.middlewares.needs import only_if
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import MAX_HOPS

# In `meta`: the page is being asked for again, since it seemed to have met the end of a session.
_IS_SECOND_TRY = "spidey_after_login"
_MOST_WITNESSES = 5


class LoginMiddleware:
    """Signs in before the first page, and keeps an answer to a visitor who is signed out from passing as a page."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        only_if(crawler, lambda config: config.signs_in or config.require_text)
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        visit = visit_of(request)
        login = visit.policy.login
        if not (login and visit.purpose in (Purpose.PAGE, Purpose.EXTERNAL_LINK) and login.covers(request.url)):
            return
        if visit.policy.config.login_url and not login.signing_in:
            self._sign_in(visit.policy, login, login.session)
        if login.signing_in:
            await asyncio.shield(login.signing_in)
        visit._replace(session=login.session).attach(request)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        visit = visit_of(request)
        policy, session = visit.policy, visit.session
        login = policy.login
        if not (login and session and visit.purpose is Purpose.PAGE) or login.is_form_page(request.url):
            return response
        is_second_try = _IS_SECOND_TRY in request.meta
        if policy.config.require_text:
            sign = await self._missing_text(visit, response, login, session, is_second_try)
        elif login.is_form_page(redirect_target(response) or "") and not is_second_try:
            # If it happens twice, the page is one that this user may not see.
            sign = f"{visit.url} redirects to the login form"
        else:
            sign = None
        if sign is None:
            return response
        if session is login.session:
            self._renew(policy, login, sign)
        again = request.copy()
        again.meta[_IS_SECOND_TRY] = True
        return again

    async def _missing_text(
        self, visit: Visit, response: Response, login: Login, session: SiteSession, is_second_try: bool
    ) -> str | None:
        """Give the sign that the session is over, if there is one."""
        config = visit.policy.config
        if not is_html_page(response):
            return await self._check(visit.policy, login, session) if may_be_refusal(response.status) else None
        if shows_text(response, config.require_text):
            session.has_worked = True
            login.witness = visit.url
            return None
        sign = f"{visit.url} lacks the text of --require-text"
        if is_second_try and not await self._check(visit.policy, login, session):
            raise CrawlError(f"{sign}, though the login works; give a text that every page has, or --exclude that one")
        return sign

    def _renew(self, policy: FetchPolicy, login: Login, sign: str) -> None:
        config, ended = policy.config, login.session
        was_in_vain = ended.is_renewal and config.require_text and not ended.has_worked
        if was_in_vain or not config.login_url:
            raise CrawlError(f"not signed in: {sign}; {_way_on(config)}")
        login.session = SiteSession(Jar(login.credentials.cookies), is_renewal=True)
        self._sign_in(policy, login, login.session)

    def _sign_in(self, policy: FetchPolicy, login: Login, session: SiteSession) -> None:
        login.signing_in = asyncio.create_task(SigningIn(self._crawler.engine, policy, login, session).run())

    async def _check(self, policy: FetchPolicy, login: Login, session: SiteSession) -> str | None:
        """Ask for a page that should show the text. Give the sign that the session is over, if there is one."""
        asked = monotonic()
        async with session.checking:
            # A session does not come back by itself, so one check answers for all that was received before it.
            if session.seen_alive < asked and not session.sign_of_end:
                began = monotonic()
                session.sign_of_end = await self._ask_witnesses(policy, login, session)
                session.seen_alive = began
        return session.sign_of_end

    async def _ask_witnesses(self, policy: FetchPolicy, login: Login, session: SiteSession) -> str | None:
        """Until a page has shown the text, the start URLs stand in. One of those may simply be broken."""
        witnesses = [login.witness] if login.witness else policy.config.url[:_MOST_WITNESSES]
        sign = None
        for witness in witnesses:
            sign = await self._ask(witness, policy, login, session)
            if sign is None:
                break
        return sign

    async def _ask(self, witness: str, policy: FetchPolicy, login: Login, session: SiteSession) -> str | None:
        url = witness
        for _ in range(MAX_HOPS):
            visit = Visit(policy, Purpose.SESSION_CHECK, url, lambda kind: kind.is_html, session=session)
            try:
                response = await self._crawler.engine.download_async(visit.request())
            except FetchError:
                return None
            target = redirect_target(response)
            if not target:
                break
            is_forbidden = policy.scope is not None and policy.scope.forbids(target)
            if is_forbidden or login.is_form_page(target) or not login.covers(target):
                return f"{witness} redirects to {target.partition('?')[0]}"
            url = target
        if is_html_page(response) and not shows_text(response, policy.config.require_text):
            return f"{url.partition('?')[0]} lacks the text of --require-text"
        if may_be_refusal(response.status):
            return f"{witness} answers {response.status}"
        return None


def _way_on(config: SpideyConfig) -> str:
    if config.login_url:
        return f"logging in again did not help. To go on: spidey resume {config.crawl_id}, with each --login-field"
    if config.cookies:
        return f"save the cookies again, and go on with: spidey resume {config.crawl_id} --cookies FILE"
    return f"see that the credentials work, and go on with: spidey resume {config.crawl_id}"
