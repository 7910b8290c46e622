"""Finding out whether a session is over, by asking again for pages that it has been shown."""

from time import monotonic

from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response

from spidey_project.base.errors import FetchError
from spidey_project.base.net.urls import names_login, origin_of
from spidey_project.download.login.signs import asks_for_password, forwards_to, may_be_refusal, shows_text
from spidey_project.download.login.state import Login, SiteSession
from spidey_project.download.policy import FetchPolicy
from spidey_project.download.responses import is_html_page, redirect_target
from spidey_project.download.visit import Purpose, Visit
from spidey_project.plan.jobs import MAX_HOPS

_MOST_STARTS = 5


class Witnesses:
    """Its methods give the sign that the session is over, if there is one."""

    def __init__(self, engine: ExecutionEngine, policy: FetchPolicy, login: Login, session: SiteSession) -> None:
        self._engine = engine
        self._policy = policy
        self._login = login
        self._session = session

    async def check(self, url: str) -> str | None:
        """`url` is the page whose answer has raised the doubt."""
        asked, session = monotonic(), self._session
        async with session.checking:
            # A session does not come back by itself, so one check answers for all that was received before it.
            if session.seen_alive < asked and not session.sign_of_end:
                began = monotonic()
                session.sign_of_end = await self._ask_all(url)
                session.seen_alive = began
        return session.sign_of_end

    async def is_surely_alive(self, url: str) -> bool:
        """Whether a page that still answers is one that a visitor with no credentials is refused."""
        for witness in await self._good_pages(url):
            if await self._ask(witness, is_anonymous=True):
                return True
        return False

    async def shows_form(self, url: str) -> bool:
        response = await self._get(url, is_anonymous=False)
        return response is not None and asks_for_password(response)

    async def _ask_all(self, url: str) -> str | None:
        if not self._policy.config.require_text:
            # Some of them may be public, so the loss of any one tells.
            for witness in await self._good_pages(url):
                sign = await self._ask(witness)
                if sign:
                    return sign
            return None
        # Until a page has shown the text, the start URLs stand in. One of those may simply be broken.
        sign = None
        for witness in [self._login.witness] if self._login.witness else self._policy.config.url[:_MOST_STARTS]:
            sign = await self._ask(witness)
            if sign is None:
                break
        return sign

    async def _good_pages(self, url: str) -> list[str]:
        """Give the latest and the first. The first are in the store, so they outlast a resume."""
        pages = [self._login.witness, *await self._policy.good_pages_of(origin_of(url), only_html=True)]
        return [page for page in dict.fromkeys(pages) if page and page != url]

    async def _ask(self, witness: str, *, is_anonymous: bool = False) -> str | None:
        url, login, scope = witness, self._login, self._policy.scope
        for _ in range(MAX_HOPS):
            response = await self._get(url, is_anonymous=is_anonymous)
            if response is None:
                return None
            # Only the latest is known not to have been a page that forwards all along.
            target = forwards_to(response) if witness == login.witness else redirect_target(response)
            if not target:
                break
            # robots.txt often keeps Spidey from looking at the form itself.
            is_form = login.is_form_page(target) or (names_login(target) and not names_login(witness))
            if is_form or (scope is not None and scope.forbids(target)) or not login.covers(target):
                return f"{witness} redirects to {target.partition('?')[0]}"
            url = target
        assert response
        return self._sign_in_answer(witness, url, response)

    def _sign_in_answer(self, witness: str, url: str, response: Response) -> str | None:
        pattern, page = self._policy.config.require_text, url.partition("?")[0]
        if pattern and is_html_page(response) and not shows_text(response, pattern):
            return f"{page} lacks the text of --require-text"
        if may_be_refusal(response.status) if pattern else response.status in (401, 403):
            return f"{witness} answers {response.status}"
        if pattern or not asks_for_password(response):
            return None
        if url != witness:
            return f"{witness} redirects to the password form at {page}"
        # Only the latest is known to have had no form of its own.
        return f"{witness} shows a password form" if witness == self._login.witness else None

    async def _get(self, url: str, *, is_anonymous: bool) -> Response | None:
        visit = Visit(self._policy, Purpose.SESSION_CHECK, url, lambda kind: kind.is_html, session=self._session)
        try:
            return await self._engine.download_async(visit._replace(is_anonymous=is_anonymous).request())
        except FetchError:
            return None
