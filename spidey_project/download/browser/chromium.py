"""The browser's process: finding it, starting it, and starting it again when it dies."""

import asyncio
import os
import shutil
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import TypeVar

from playwright.async_api import Browser, Error, Page, async_playwright

from spidey_project.errors import Cause, CrawlError, FetchError

T = TypeVar("T")

MOST_TABS = 4
# The first opens no window, and so takes a third of the time for a page.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_FLAGS = (
    # Whatever gets past the routing, as a WebSocket does, finds no host. This holds for IP addresses too.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--js-flags=--max-old-space-size=512",
)
_CLOSING_SECONDS = 10


class _BrowserLostError(Exception):
    pass


class Chromium:
    """It starts with its first tab. Each tab has a profile and a process of its own."""

    def __init__(self, program: str | None) -> None:
        """With no `program`, it is one that is installed, or else Playwright's own."""
        self._program = program or next(filter(None, map(shutil.which, _PROGRAMS)), None)
        self._tabs = asyncio.Semaphore(MOST_TABS)
        self._going_alone = asyncio.Lock()
        self._launching: asyncio.Task[Browser] | None = None
        self._running = AsyncExitStack()

    async def in_new_tab(self, work: Callable[[Page], Awaitable[T]]) -> T:
        """Raises FetchError if the tab or the browser crashes, and CrawlError if there is no browser."""
        with suppress(_BrowserLostError):
            async with self._tabs:
                return await self._attempt(work)
        # Any of the open pages may have been the cause, so each has another try, alone.
        async with self._going_alone, AsyncExitStack() as every_tab:
            for _ in range(MOST_TABS):
                await every_tab.enter_async_context(self._tabs)
            try:
                return await self._attempt(work)
            except _BrowserLostError:
                raise FetchError(Cause.NOT_RENDERED, "it crashed the browser") from None

    async def close(self) -> None:
        if self._launching:
            await asyncio.gather(self._launching, return_exceptions=True)
        await _tidy_up(self._running.aclose())

    async def _attempt(self, work: Callable[[Page], Awaitable[T]]) -> T:
        browser = await self._browser()
        lost = asyncio.get_running_loop().create_future()

        def on_lost(_: Browser) -> None:
            lost.set_result(None)

        browser.once("disconnected", on_lost)
        working = asyncio.create_task(_in_new_context(browser, work))
        try:
            # Some of Playwright's calls never return once the browser is gone.
            await asyncio.wait([working, lost], return_when=asyncio.FIRST_COMPLETED)
        finally:
            if not lost.done():
                browser.remove_listener("disconnected", on_lost)
            working.cancel()
            await asyncio.gather(working, return_exceptions=True)
        if not browser.is_connected():
            raise _BrowserLostError
        return working.result()

    async def _browser(self) -> Browser:
        launching = self._launching
        if launching is None or (launching.done() and (launching.exception() or not launching.result().is_connected())):
            launching = self._launching = asyncio.create_task(self._launch())
        return await asyncio.shield(launching)

    async def _launch(self) -> Browser:
        await _tidy_up(self._running.aclose())
        playwright = await self._running.enter_async_context(async_playwright())
        try:
            browser = await playwright.chromium.launch(
                executable_path=self._program,
                args=_FLAGS,
                # Chromium refuses to run as root with its sandbox.
                chromium_sandbox=not (os.name == "posix" and os.geteuid() == 0),
                handle_sigint=False,
                handle_sigterm=False,
            )
        except Error as error:
            raise CrawlError(self._why_not_started(error)) from error
        return await self._running.enter_async_context(browser)

    def _why_not_started(self, error: Error) -> str:
        if "doesn't exist" in error.message:
            missing = f"there is none at {self._program}; " if self._program else ""
            return f"--render needs Chromium; {missing}run: playwright install chromium"
        if "sandbox" in error.message.lower().partition("<launching>")[0]:
            return "Chromium cannot make its sandbox here; allow user namespaces, or install the system's Chromium"
        return f"Chromium did not start ({_cause_of(error)}); run: playwright install --with-deps chromium"


async def _in_new_context(browser: Browser, work: Callable[[Page], Awaitable[T]]) -> T:
    context = None
    try:
        context = await browser.new_context(service_workers="block", accept_downloads=False, locale="en-US")
        return await work(await context.new_page())
    except Error as error:
        raise FetchError(Cause.NOT_RENDERED, f"the browser failed on it: {_cause_of(error)}") from None
    finally:
        if context and browser.is_connected():
            await _tidy_up(context.close())


async def _tidy_up(closing: Awaitable[None]) -> None:
    """What is being closed may have died already."""
    with suppress(Error, TimeoutError):
        await asyncio.wait_for(closing, _CLOSING_SECONDS)


def _cause_of(error: Error) -> str:
    """Playwright names the call first, and adds its log."""
    first_line = error.message.partition("\n")[0]
    return (first_line.partition(": ")[2] or first_line).strip()
