"""Posting the login form, by way of the crawl's own middlewares."""

from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response

from spidey_project.base.errors import CrawlError, FetchError
from spidey_project.base.net.responses import is_success
from spidey_project.base.net.urls import origin_of
from spidey_project.download.login.forms import FORM_TYPE, FilledForm, asks_for_code, fill_in, find_form
from spidey_project.download.login.signs import shows_text
from spidey_project.download.login.state import Login, SiteSession
from spidey_project.download.policy import FetchPolicy
from spidey_project.download.responses import redirect_target
from spidey_project.download.visit import Purpose, Visit
from spidey_project.plan.jobs import MAX_HOPS
from spidey_project.plan.scope import trusted_origins

_KEEPS_METHOD = (307, 308)


class SigningIn:
    """One attempt, which gathers its cookies in the jar of `session`."""

    def __init__(self, engine: ExecutionEngine, policy: FetchPolicy, login: Login, session: SiteSession) -> None:
        assert policy.config.login_url
        self._engine = engine
        self._policy = policy
        self._login = login
        self._session = session
        self._url = policy.config.login_url
        self._trusted = trusted_origins([self._url, *policy.config.url])

    async def run(self) -> None:
        """Raises CrawlError or Halted."""
        page = await self._follow(await self._send(self._url))
        fields = self._login.credentials.fields
        if not is_success(page.status) and not find_form(page, fields):
            raise self._failure(f"{_bare(page.url)} answered {page.status}")
        try:
            form = fill_in(page, fields)
        except ValueError as error:
            if self._login.credentials.cookies and page.url != self._url and not self._session.is_renewal:
                # The site has sent a visitor who is signed in already on its way.
                return
            raise self._failure(f"{_bare(page.url)} {error}") from None
        self._login.add_form_page(page.url)
        answer = await self._post(form, page.url)
        if answer.status >= 400:
            raise self._failure(f"the form was answered with {answer.status}; check each --login-field")
        # Where it leads may well be a 404, as Django's default is.
        landing = await self._follow(answer)
        if shows_text(landing, self._policy.config.require_text):
            return
        if find_form(landing, fields):
            raise self._failure("the site showed the form again; check each --login-field")
        if asks_for_code(landing):
            raise self._failure("the site asks for a one-time code; sign in with a browser, and use --cookies")

    async def _post(self, form: FilledForm, page_url: str) -> Response:
        # Guards against cross-site requests look for these.
        headers = {"Content-Type": FORM_TYPE, "Origin": origin_of(page_url), "Referer": page_url}
        url = form.action
        for _ in range(MAX_HOPS):
            if origin_of(url) not in self._trusted:
                raise self._failure(f"the form would go to another site, {origin_of(url)}; use --cookies")
            answer = await self._send(url, form, headers)
            target = redirect_target(answer)
            if not (target and answer.status in _KEEPS_METHOD):
                return answer
            url = target
        raise self._failure("it redirects in a loop")

    async def _follow(self, response: Response) -> Response:
        for _ in range(MAX_HOPS):
            target = redirect_target(response)
            if not target:
                return response
            response = await self._send(target)
        raise self._failure("it redirects in a loop")

    async def _send(self, url: str, form: FilledForm | None = None, headers: dict[str, str] | None = None) -> Response:
        visit = Visit(self._policy, Purpose.LOGIN, url, session=self._session, form=form)
        try:
            return await self._engine.download_async(visit.request(method="POST" if form else "GET", headers=headers))
        except FetchError as error:
            raise self._failure(f"{_bare(url)} failed: {error}") from None

    def _failure(self, cause: str) -> CrawlError:
        return CrawlError(f"the login at {_bare(self._url)} did not work: {cause}")


def _bare(url: str) -> str:
    """The query of a URL on the way to a session may hold a ticket."""
    return url.partition("?")[0]
