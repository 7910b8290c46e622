"""`--render`, in the system's Chromium."""

import asyncio
import os
import signal
import socket
import sys
from contextlib import suppress
from functools import partial
from itertools import pairwise

import psutil
import pytest
import uvloop

from spidey_project.base.errors import FetchError
from spidey_project.download.browser.chromium import Chromium
from tests.site import Reply, page, redirect
from tests.support import program, wait_until

ROUTER = """
const show = async () => {
    const answer = await fetch(`/views${location.hash.slice(1).split("#")[0] || "/home"}.json`);
    app.innerHTML = await answer.json();
};
show();
"""


@pytest.fixture(autouse=True)
def chromium():
    program("chromium", "apt-get install chromium")


def script(source, **reply):
    return Reply(source, content_type="text/javascript", **reply)


def adds(html):
    return f"document.body.insertAdjacentHTML('beforeend', `{html}`);"


def app(**views):
    """The routes of a site whose one document shows a view for each `#/` route."""
    routes = {"/": "<div id=app></div><script src=/app.js></script>", "/app.js": script(ROUTER)}
    for name, html in views.items():
        routes[f"/views/{name}.json"] = Reply(f'"{html}"', content_type="application/json")
    return routes


def faults(run):
    """Each finding's kind by its path."""
    return {"/" + finding["url"].split("/", 3)[3]: finding["kind"] for finding in run.findings}


def test_links_anchors_and_words_come_from_the_rendered_page_on_every_run(serve, spidey):
    # This policy is no sandbox. The script needs the cookie, which a cached page would lack.
    headers = {"Content-Security-Policy": "frame-src codesandbox.test", "Set-Cookie": "menu=1", "ETag": '"1"'}
    late = adds("<h2 id=made>gossamer</h2><a href=/gone-late>late</a>")
    shadow = "host.attachShadow({mode: 'open'}).innerHTML = '<a href=/gone-shadow>in shadow</a>'"
    home = f"""<p id=host></p><noscript><a href=/gone-noscript>unseen</a></noscript>
        <a href=#made>made</a> <a href=#never>never</a>
        <img src=/gone.png onerror="this.remove()"><a id=old href=/gone-removed>removed</a>
        <script>old.remove(); if (document.cookie) {shadow}; setTimeout(() => {{ {late} }}, 900)</script>"""
    site = serve({"/": Reply(home, headers=headers)})
    run = spidey.check(site.url(), "--render", "--processors", "word-counter")
    lines = {finding["url"].removeprefix(site.origin): finding["referrers"][0]["line"] for finding in run.findings}
    assert lines == {"/#never": 2, "/gone.png": 3, "/gone-late": None, "/gone-shadow": None}
    assert run.report["results"]["word-counter"]["gossamer"] == 1
    assert run.warnings == []
    assert spidey.check(site.url(), "--render", "--processors", "word-counter").report_bytes == run.report_bytes


def test_routes_are_pages_with_anchors_of_their_own(serve, spidey):
    site = serve(
        app(
            home="<a href=#/a#there>a</a> <a href=#/a#absent>a</a> <a href=#/>home</a> <a href=#/skipped>s</a>",
            a="<a id=there href=#there>self</a> <a href=#/b>b</a> <a href=/gone>gone</a>",
        )
    )
    run = spidey.check(site.url(), "--render", "--exclude", "#/skipped")
    assert list(run.pages) == ["/", "/app.js", "/#/a", "/gone", "/#/b", "/views/b.json"]
    assert faults(run) == {"/#/a#absent": "missing-anchor", "/gone": "not-found", "/views/b.json": "not-found"}
    assert [finding["referrers"][0]["page"] for finding in run.findings] == [
        site.url(path) for path in ("/", "/#/a", "/#/b")
    ]
    # Once for every page in the browser, and once as a link.
    assert site.paths.count("/app.js") == 2


def test_a_worker_renders_and_whatever_a_page_fails_to_load_is_a_finding_in_a_fixed_order(serve, spidey):
    source = "fetch('/z.json'); fetch('/moved'); import('/m.js'); new Image().src = '/i.png'; new Worker('/w.js')"
    site = serve(
        {
            "/": f"<link rel=stylesheet href=/old.css><p>Text<script>{source}</script>",
            "/moved": redirect("/nowhere", 302),
            "/old.css": redirect("/css/new.css"),
            "/css/new.css": Reply("p { background: url(bg.png) }", content_type="text/css"),
            "/w.js": script("fetch('/from-worker')"),
        }
    )
    spidey("submit", site.url(), "--render", "--crawl-id", "c", "--processors", "link-checker", "--links", "html")
    assert spidey("worker", "--idle-exit", "0.5").code == 0
    run = spidey.reporting("report", "c")
    assert list(faults(run)) == ["/css/bg.png", "/from-worker", "/i.png", "/m.js", "/moved", "/z.json"]


def test_a_script_that_leaves_or_moves_the_page(serve, spidey):
    site = serve(
        {
            "/": page("/stub#part", "/moves", "/reloads#part", "/back", "/latin"),
            "/reloads": "<script>location.reload()</script><p id=part><script>location = 'about:blank'</script>",
            "/back": "<script>history.back(); setInterval(`document.body.innerHTML ||= '<a href=late>'`, 700)</script>",
            "/latin": Reply(b"<a href=?q=\xe9></a>", content_type="text/html; charset=iso-8859-1"),
            "/latin?q=%E9": "fine",
            "/stub": "<script>location.replace('/target')</script>",
            "/target": "<p id=part><a href=/gone></a>",
            "/moves": "<a href=next></a><script>history.replaceState(null, '', '/deep/er')</script>",
            "/deep/next": "fine",
        }
    )
    assert faults(spidey.check(site.url(), "--render")) == {"/gone": "not-found", "/late": "not-found"}


def test_only_scripts_and_styles_come_from_other_hosts_and_nothing_is_changed(serve, spidey):
    other = serve({"/lib.js": script(adds("<a href=/from-lib></a>"))}, host="127.0.0.2")
    with socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(("127.0.0.2", 0))
        stun.setblocking(False)
        attempts = [
            "fetch('OTHER/data')",
            "fetch('/save', {method: 'POST'})",
            "fetch('/logout')",
            "fetch('/leaves')",
            "navigator.sendBeacon('/beacon')",
            "new WebSocket('OTHER/socket'.replace('http', 'ws'))",
            "new EventSource('OTHER/events')",
            "navigator.serviceWorker.register('/service.js')",
            "open('OTHER/popup')",
            "popup.click()",
            "file.click()",
            "setTimeout(() => form.submit(), 500)",
            "const peer = new RTCPeerConnection({iceServers: [{urls: 'stun:STUN'}]}); peer.createDataChannel('');"
            "peer.setLocalDescription()",
            "alert('Hello')",
        ]
        home = """<body><script src=OTHER/lib.js></script><link rel=stylesheet href=OTHER/lib.css>
            <link rel=prefetch href=OTHER/next><img src=OTHER/a.png><iframe name=inner src=OTHER/frame></iframe>
            <a id=popup target=_blank href=OTHER/blank></a><a id=file download href=OTHER/file></a>
            <form id=form method=post target=inner action=/form></form>"""
        home += "".join(f"<script>{attempt}</script>" for attempt in attempts)
        home = home.replace("OTHER", other.origin).replace("STUN", "{}:{}".format(*stun.getsockname()))
        site = serve({"/": home, "/from-lib": "", "/leaves": redirect(other.url("/redirected"))})
        run = spidey.check(site.url(), "--render", "--no-check-external", "--header", "X-Token: hunter2")
        with pytest.raises(BlockingIOError):
            stun.recv(1)
    assert sorted(other.paths) == ["/lib.css", "/lib.js"]
    assert [hit.headers["X-Token"] for hit in other.hits] == [None] * 3
    assert sorted(site.paths) == ["/", "/from-lib", "/leaves"]
    assert {hit.headers["X-Token"] for hit in site.hits} == {"hunter2"}
    assert run.warnings == ["not-loaded", "not-loaded"]


def test_the_address_rule_and_robots_txt_hold_for_scripts(serve, spidey, names, monkeypatch):
    names["public.test"] = "127.0.0.1"
    monkeypatch.setattr("spidey_project.middlewares.addresses.is_private", lambda address: False)
    private = serve(host="127.0.0.2")
    site = serve(
        {"/": f"<a href=#made></a><script src={private.url('/a.js')}></script><script>import('/js/b.js')</script>"}
    )
    site.routes["/robots.txt"] = Reply("User-agent: *\nDisallow: /js/", content_type="text/plain")
    run = spidey.check(f"http://public.test:{site.port}/", "--render")
    assert (private.hits, site.paths) == ([], ["/"])
    assert faults(run) == {"/a.js": "private-address", "/js/b.js": "blocked"}
    assert run.warnings.count("not-loaded") == 2


def test_the_browser_keeps_the_delay_and_waiting_is_no_hang(serve, spidey):
    site = serve({f"/{number}.js": script("") for number in range(8)})
    site.routes["/"] = "<body>" + "".join(f"<script src={path}></script>" for path in site.routes)
    site.routes["/7.js"] = script(adds("<a href=/last></a>"))
    run = spidey.check(site.url(), "--render", "--delay", "0.4", "--timeout", "3", "--exclude", "last")
    assert run.skipped == {"excluded": 1}
    assert min(later.started - earlier.answered for earlier, later in pairwise(site.hits)) > 0.39


def test_a_page_that_hangs_crashes_or_never_rests_fails_alone(serve, spidey):
    restless = "<p id=clock><a href=/gone></a><script>setInterval(() => fetch(`/?${Date.now()}`), 100)</script>"
    site = serve(
        {
            "/": page("/hangs", "/crashes", "/restless"),
            "/hangs": "<script>while (true);</script>",
            "/crashes": "<script>for (const kept = []; ; ) kept.push(new Array(1e6).fill(0.5))</script>",
            "/restless": restless,
        }
    )
    site.fallback = lambda hit: Reply(status=404 if hit.path == "/gone" else 200, content_type=None)
    run = spidey.check(site.url(), "--render", "--timeout", "6")
    assert faults(run) == {"/hangs": "not-read", "/crashes": "not-read", "/gone": "not-found"}
    assert [run.pages[path]["error"] for path in ("/hangs", "/crashes")] == ["not-rendered"] * 2
    assert run.skipped == {"unread": 2}


def browsers_of(pid):
    """The main process of each browser that descends from `pid`."""
    programs = {}
    for each in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            programs[each.pid] = each.exe()
    browsers = {number for number, path in programs.items() if "chrom" in path}
    every = psutil.process_iter(["ppid"])
    return [each for each in every if each.pid in browsers and each.info["ppid"] not in browsers]


def test_a_page_that_takes_the_browser_down_fails_alone(serve, spidey):
    def kill_browser(hit):
        for browser in browsers_of(os.getpid()):
            browser.kill()
        return Reply()

    site = serve({"/": page("/a", "/deadly", "/b"), "/deadly": "<script>fetch('/kill')</script>"})
    site.routes |= {"/kill": kill_browser, "/a": page("/gone-a"), "/b": page("/gone-b")}
    run = spidey.check(site.url(), "--render")
    assert faults(run) == {"/deadly": "not-read", "/gone-a": "not-found", "/gone-b": "not-found"}


def driver_of(pid):
    [driver] = [each for each in psutil.Process(pid).children() if "run-driver" in each.cmdline()]
    return driver


def test_calls_that_are_cancelled_just_after_playwrights_process_died_log_nothing(caplog):
    async def cancel_too_late(tab):
        calls = [asyncio.create_task(tab.evaluate("new Promise(() => {})")) for _ in range(10)]
        await tab.evaluate("0")
        driver = driver_of(os.getpid())
        driver.kill()
        # This blocks the loop, so Playwright has not yet seen the end of its process.
        wait_until(lambda: driver.status() == psutil.STATUS_ZOMBIE and driver.num_threads() == 1)
        for call in calls:
            call.cancel()
            await asyncio.sleep(0)
        await asyncio.gather(*calls, return_exceptions=True)

    async def browse():
        browser = Chromium(None)
        with suppress(FetchError):
            await browser.in_new_tab(cancel_too_late)
        await browser.close()

    uvloop.run(browse())
    assert [record.message for record in caplog.records if record.levelname == "ERROR"] == []


def test_the_death_of_playwrights_process_costs_no_page_and_prints_no_error(serve, spidey_process):
    def kill_driver(hit):
        site.routes["/kill.js"] = script("")
        driver_of(process.pid).kill()
        return script("")

    # The page waits for its script, so a call to Playwright is under way.
    site = serve({"/": "<script src=/kill.js></script><a href=/gone></a>", "/kill.js": kill_driver})
    process = spidey_process.start("check", site.url(), "--render", "--output-dir", "o")
    run = spidey_process.finish(process, "o")
    assert faults(run) == {"/gone": "not-found"}
    assert "ERROR" not in run.err


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_crawl_that_is_stopped_leaves_no_browser_and_resumes_to_the_same_report(serve, spidey_process):
    views = {f"v{each}": f"word{each} <a href=#/v{each + 2}#top></a> <img src=/{each}.png>" for each in range(2)}
    site = serve(app(home="<a href=#/v0></a><a href=#/v1></a>", **views))
    options = (site.url(), "--render", "--processors", "word-counter")
    unbroken = spidey_process.check(*options, "--store", "sqlite:///other.db")
    for number, held, code in ((signal.SIGKILL, "v1", -signal.SIGKILL), (signal.SIGTERM, "v3", 4)):
        path = f"/views/{held}.json"
        answer, site.routes[path] = site.routes.get(path, site.fallback), Reply(delay=600)
        site.hits.clear()
        process = spidey_process.start(
            "check", *options, "--crawl-id", "c", "--output-dir", "o", start_new_session=True
        )
        wait_until(lambda path=path: path in site.paths)
        [browser] = browsers_of(process.pid)
        # To the whole group, as a terminal or a service manager sends it. So Playwright's own process gets it too.
        os.killpg(process.pid, number)
        assert spidey_process.finish(process).code == code
        wait_until(partial(has_ended, browser))
        site.routes[path] = answer
    resumed = spidey_process.finish(spidey_process.start("resume", "c"), "o")
    assert len(unbroken.findings) == 4
    assert resumed.report_bytes == unbroken.report_bytes


def test_a_rendered_crawl_can_be_repeated_offline(serve, spidey):
    def negotiated(hit):
        if hit.headers["Accept"] == "application/json":
            return Reply('"<a href=/gone></a>"', content_type="application/json")
        asking = "fetch('/', {headers: {Accept: 'application/json'}})"
        return f"<p id=app><script>{asking}.then(r => r.json()).then(html => app.innerHTML = html)</script>"

    site = serve({"/": negotiated})
    online = spidey.check(site.url(), "--render")
    site.hits.clear()
    assert spidey.check(site.url(), "--render", "--offline").report_bytes == online.report_bytes
    assert (faults(online), site.hits) == ({"/gone": "not-found"}, [])


def test_scripts_get_the_sessions_answers_but_not_its_cookies(serve, spidey, tmp_path):
    routes = app(home="Hello <a href=#/a></a> <a href=#/out>Log out</a>", a="Hello <a href=/gone></a>")
    routes["/app.js"] = script(f"document.cookie = 'own=1'; fetch(`/echo?${{document.cookie}}`); {ROUTER}")
    site = serve({**routes, "/echo?own=1": "", "/views/a.json": Reply(status=401)})
    (tmp_path / "jar").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\thunter2\n")
    options = (site.url(), "--render", "--cookies", "jar", "--require-text", "Hello", "--crawl-id", "c")
    spidey.check(*options).assert_one_line(1, "#/a lacks the text")
    routes["/app.js"].body += "fetch('/data?token=1');"
    site.routes |= routes
    run = spidey.check(*options)
    assert (faults(run), run.warnings) == ({"/gone": "not-found"}, ["not-loaded"])
    assert {hit.headers["Cookie"] for hit in site.hits if "/views" in hit.path} == {"own=1; sid=hunter2"}
    assert "/views/out.json" not in site.paths


def test_a_missing_extra_gives_the_install_command(serve, spidey, monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright", None)
    site = serve()
    spidey.check(site.url(), "--render").assert_one_line(1, 'pip install ".[render]"')
    assert site.hits == []


def test_a_missing_browser_gives_the_install_command_and_the_crawl_goes_on_later(serve, spidey_process, tmp_path):
    site = serve({"/": page("/gone")})
    bare = {"PATH": str(tmp_path), "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path)}
    run = spidey_process.check(site.url(), "--render", "--crawl-id", "c", env=bare)
    run.assert_one_line(1, "playwright install chromium")
    assert spidey_process("resume", "c").code == 3
