import asyncio
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from spidey_project.base.errors import SIGNED_OUT, CrawlError
from spidey_project.base.net.urls import names_login
from spidey_project.download.cookies import Jar
from spidey_project.download.login.signing_in import SigningIn
from spidey_project.download.login.signs import asks_for_password, forwards_to, may_be_refusal, shows_text
from spidey_project.download.login.state import Login, SiteSession
from spidey_project.download.login.witnesses import Witnesses
from spidey_project.download.policy import FetchPolicy
from spidey_project.download.responses import is_html_page
from spidey_project.download.visit import Purpose, Visit, visit_of
from spidey_project.options.config import SpideyConfig
from spidey_project.spiders.spidey import only_if

# In `meta`: the page is being asked for again, since it seemed to have met the end of a session.
_IS_SECOND_TRY = "spidey_after_login"
# How long the first page that is locked out waits for a second, so that it is not recorded if the crawl stops.
_SECOND_PAGE_SECONDS = 1


class LoginMiddleware:
    """Signs in before the first page, and keeps an answer to a visitor who is signed out from passing as a page."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        only_if(crawler, lambda run: run.crawl.has_credentials or run.config.require_text)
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
        witnesses = Witnesses(self._crawler.engine, policy, login, session)
        if policy.config.require_text:
            sign = await _missing_text(visit, response, login, witnesses, is_second_try)
        elif login.is_form_page(forwards_to(response) or ""):
            # If it happens twice, the page is one that this user may not see.
            sign = None if is_second_try else f"{visit.url} redirects to the login form"
        else:
            sign = await _lost_pages(visit, response, login, witnesses)
        if sign is None:
            return response
        if session is login.session:
            self._renew(policy, login, sign)
        again = request.copy()
        again.meta[_IS_SECOND_TRY] = True
        return again

    def _renew(self, policy: FetchPolicy, login: Login, sign: str) -> None:
        config, ended = policy.config, login.session
        was_in_vain = ended.is_renewal and not ended.has_worked and (config.require_text or ended.sign_of_end)
        if was_in_vain or not config.login_url:
            raise CrawlError(f"{SIGNED_OUT}{sign}; {_way_on(config)}")
        login.session = SiteSession(Jar(login.credentials.cookies), is_renewal=True)
        self._sign_in(policy, login, login.session)

    def _sign_in(self, policy: FetchPolicy, login: Login, session: SiteSession) -> None:
        login.signing_in = asyncio.create_task(SigningIn(self._crawler.engine, policy, login, session).run())


async def _missing_text(
    visit: Visit, response: Response, login: Login, witnesses: Witnesses, is_second_try: bool
) -> str | None:
    """Give the sign that the session is over, if there is one."""
    if not is_html_page(response):
        return await witnesses.check(visit.url) if may_be_refusal(response.status) else None
    if shows_text(response, visit.policy.config.require_text):
        _note_witness(visit, login)
        return None
    sign = f"{visit.url} lacks the text of --require-text"
    if is_second_try and not await witnesses.check(visit.url):
        raise CrawlError(f"{sign}, though the login works; give a text that every page has, or --exclude that one")
    return sign


async def _lost_pages(visit: Visit, response: Response, login: Login, witnesses: Witnesses) -> str | None:
    """The same with no text to go by: an answer that may be a refusal is held against the pages that were good."""
    target = forwards_to(response) or ""
    if is_html_page(response) and not (target or asks_for_password(response)):
        _note_witness(visit, login)
        return None
    if not (is_html_page(response) or response.status in (302, 303, 307, 401, 403) or names_login(target)):
        return None
    sign = await witnesses.check(visit.url)
    if sign or visit.policy.config.login_url or not names_login(target) or names_login(visit.url):
        return sign
    return await _locked_out(visit, target, login, witnesses)


async def _locked_out(visit: Visit, target: str, login: Login, witnesses: Witnesses) -> str | None:
    """The good pages may all be public. One page may be closed to this user, but several call for a proof."""
    scope = visit.policy.scope
    if not (scope and target in scope and await witnesses.shows_form(target)):
        return None
    if await witnesses.is_surely_alive(visit.url):
        return None
    login.locked_out.add(visit.url)
    if len(login.locked_out) > 1:
        login.has_several_locked.set()
    try:
        async with visit.policy.halt.guard(_SECOND_PAGE_SECONDS):
            await login.has_several_locked.wait()
    except TimeoutError:
        return None
    pages = " and ".join(sorted(login.locked_out)[:2])
    return f"{pages} redirect to a password form (if they are meant to, --exclude them or give --require-text)"


def _note_witness(visit: Visit, login: Login) -> None:
    assert visit.session
    visit.session.has_worked = True
    login.witness = visit.url


def _way_on(config: SpideyConfig) -> str:
    if config.login_url:
        return f"logging in again did not help. To go on: spidey resume {config.crawl_id}, with each --login-field"
    if config.cookies:
        return f"save the cookies again, and go on with: spidey resume {config.crawl_id} --cookies FILE"
    return f"sign in again, and go on with: spidey resume {config.crawl_id} --header 'NAME: VALUE'"
