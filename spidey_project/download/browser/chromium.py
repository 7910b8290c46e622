"""The browser's process: finding it, starting it, and starting it again when it dies."""

import asyncio
import logging
import os
import shutil
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import TypeVar

from playwright.async_api import Browser, Error, Page, async_playwright

from spidey_project.base.errors import Cause, CrawlError, FetchError, SpideyError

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
# What Playwright leaves to the event loop's log when its own process dies: a last write, and an error that none awaits.
_ECHOES_OF_A_CRASH = ("callback <function Connection.send_message_to_server", "closed while reading from the driver")


class _CrashError(Exception):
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
        logging.getLogger("asyncio").addFilter(_is_news)

    async def in_new_tab(self, work: Callable[[Page], Awaitable[T]]) -> T:
        """Raises FetchError if the page crashes its tab or the browser, and CrawlError if there is no browser."""
        async with self._tabs:
            browser = await self._browser()
            with suppress(_CrashError):
                return await _attempt(browser, work)
        # Another page or a signal may have been the cause, so it has a second try, alone in a newer browser.
        async with self._going_alone, AsyncExitStack() as every_tab:
            for _ in range(MOST_TABS):
                await every_tab.enter_async_context(self._tabs)
            try:
                return await _attempt(await self._browser(other_than=browser), work)
            except _CrashError as crash:
                raise FetchError(Cause.NOT_RENDERED, f"the browser failed on it: {crash}") from None

    async def close(self) -> None:
        if self._launching:
            await asyncio.gather(self._launching, return_exceptions=True)
        await _tidy_up(self._running.aclose())

    async def _browser(self, other_than: Browser | None = None) -> Browser:
        if self._launching is None or _is_spent(self._launching, other_than):
            self._launching = asyncio.create_task(self._launch())
        return await asyncio.shield(self._launching)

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
            if self._program:
                return f"SPIDEY_CHROMIUM: there is no program at {self._program}"
            return "--render needs Chromium; run: playwright install chromium"
        if "sandbox" in error.message.lower().partition("<launching>")[0]:
            return "Chromium cannot make its sandbox here; allow user namespaces, or install the system's Chromium"
        return f"Chromium did not start ({_cause_of(error)}); run: playwright install --with-deps chromium"


def _is_news(record: logging.LogRecord) -> bool:
    """A crash reaches the page's own call too, and is dealt with there."""
    return not any(echo in record.getMessage() for echo in _ECHOES_OF_A_CRASH)


def _is_spent(launching: asyncio.Task[Browser], suspect: Browser | None) -> bool:
    if not launching.done():
        return False
    return launching.exception() is not None or launching.result() is suspect or not launching.result().is_connected()


async def _attempt(browser: Browser, work: Callable[[Page], Awaitable[T]]) -> T:
    """Some of Playwright's calls never return once the browser is gone."""
    lost = asyncio.get_running_loop().create_future()

    def on_lost(_: Browser) -> None:
        lost.set_result(None)

    browser.once("disconnected", on_lost)
    working = asyncio.create_task(_in_new_context(browser, work))
    try:
        await asyncio.wait([working, lost], return_when=asyncio.FIRST_COMPLETED)
    finally:
        if not lost.done():
            browser.remove_listener("disconnected", on_lost)
        working.cancel()
        await asyncio.gather(working, return_exceptions=True)
    if lost.done():
        raise _CrashError("it ended")
    return working.result()


async def _in_new_context(browser: Browser, work: Callable[[Page], Awaitable[T]]) -> T:
    context = None
    try:
        context = await browser.new_context(service_workers="block", accept_downloads=False, locale="en-US")
        return await work(await context.new_page())
    except SpideyError:
        raise
    # When its own process dies, Playwright raises a bare Exception.
    except Exception as error:
        raise _CrashError(_cause_of(error)) from error
    finally:
        if context and browser.is_connected():
            await _tidy_up(context.close())


async def _tidy_up(closing: Awaitable[None]) -> None:
    """What is being closed may have died already."""
    with suppress(Exception):
        await asyncio.wait_for(closing, _CLOSING_SECONDS)


def _cause_of(error: Exception) -> str:
    """Playwright names the call first, and adds its log."""
    first_line = str(error).partition("\n")[0]
    return (first_line.partition(": ")[2] or first_line).strip()
