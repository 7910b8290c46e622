"""Cookie files, login forms and sessions that end."""

import secrets
import subprocess
from http.cookies import SimpleCookie
from urllib.parse import parse_qs

import pytest

from spidey_project.options.cookie_files import read_cookies
from tests.site import Reply, page, redirect
from tests.support import program

PASSWORD = "cörrect horse&=+"
FORM = """<form action=/search><input name=q></form>
<form method=post><input type=hidden name=csrf value={csrf}><input name=user><input type=password name=pass>
<button name=go value=1>Sign in</button></form>"""
NUMBERS = [f"/{number}" for number in range(12)]
REFUSALS = {
    "redirect": lambda hit: redirect(f"/login?next={hit.path}", 302, **{"Set-Cookie": "sid=anonymous; Path=/"}),
    "form": lambda hit: Reply(FORM),
    "403": lambda hit: Reply(status=403),
    "404": lambda hit: Reply(status=404),
}


def cookies_of(hit):
    return {name: each.value for name, each in SimpleCookie(hit.headers["Cookie"] or "").items()}


class Members:
    """A site whose pages need a session. Every session ends when a path in `ending_at` is first asked for."""

    def __init__(self, serve, refusal="redirect"):
        self.pages = {"/": page(*NUMBERS, "/logout", "/login", text="Hello, <b>ann</b>")}
        self.pages |= {path: page(f"{path}/more", text="Hello, <b>ann</b>") for path in NUMBERS}
        self.pages |= {f"{path}/more": page(text="Hello, <b>ann</b>") for path in NUMBERS[1:]}
        self.live = set()
        self.issued = []
        self.ending_at = set()
        self.refuse = REFUSALS[refusal]
        self.site = serve({"/robots.txt": Reply("User-agent: *\nDisallow: /login?", content_type="text/plain")})
        self.site.fallback = self._answer
        self.url = self.site.url()
        self.fields = ("--login-field", "user=ann", "--login-field", f"pass={PASSWORD}")
        self.login = ("--login-url", self.site.url("/login"), *self.fields)

    def new_session(self):
        self.issued.append(secrets.token_hex(8))
        self.live.add(self.issued[-1])
        return self.issued[-1]

    def save_cookies(self, path):
        path.write_text(f"#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\t{self.new_session()}\n")
        return path

    def _answer(self, hit):
        if hit.path in self.ending_at:
            self.ending_at.remove(hit.path)
            self.live.clear()
        if hit.path.startswith("/login"):
            return self._sign_in(hit)
        if cookies_of(hit).get("sid") not in self.live:
            return self.refuse(hit)
        reply = self.pages.get(hit.path, Reply(status=404))
        return reply(hit) if callable(reply) else reply

    def _sign_in(self, hit):
        wanted = {"csrf": [cookies_of(hit).get("csrf")], "user": ["ann"], "pass": [PASSWORD], "go": ["1"]}
        if parse_qs(hit.body.decode()) == wanted:
            return redirect("/", 302, **{"Set-Cookie": f"sid={self.new_session()}; Path=/; HttpOnly"})
        csrf = secrets.token_hex(8)
        return Reply(FORM.format(csrf=csrf), headers={"Set-Cookie": f"csrf={csrf}"})


@pytest.fixture
def members(serve):
    return Members(serve)


def bad_paths(run):
    return ["/" + finding["url"].split("/", 3)[3] for finding in run.findings]


def test_a_form_is_posted_once_with_its_hidden_fields(members, spidey, monkeypatch):
    monkeypatch.setenv("SITE_PASSWORD", PASSWORD)
    run = spidey.check(members.url, *members.login[:-1], "pass=env:SITE_PASSWORD")
    assert (run.code, bad_paths(run)) == (3, ["/0/more"])
    assert len(members.issued) == 1
    assert "/logout" not in members.site.paths


def test_a_cookie_file_that_curl_saved_signs_in(members, spidey, tmp_path):
    members.site.routes["/enter"] = Reply(headers={"Set-Cookie": f"sid={members.new_session()}; HttpOnly"})
    subprocess.run([program("curl", "apt-get install curl"), "-sc", "jar", members.site.url("/enter")], check=True)
    run = spidey.check(members.url, "--cookies", "jar")
    assert bad_paths(run) == ["/0/more"]
    assert "/logout" not in members.site.paths


def test_no_secret_is_stored_printed_or_logged(members, spidey_process, tmp_path):
    members.pages["/1"] = lambda hit: redirect("/2", **{"Set-Cookie": f"sid={members.new_session()}; Path=/"})
    run = spidey_process.check(members.url, *members.login, "-s", "LOG_LEVEL=DEBUG")
    assert bad_paths(run) == ["/0/more"]
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    for secret in ("horse", *members.issued):
        assert secret not in run.out + run.err
        assert secret.encode() not in written


def test_cookies_keep_to_their_site_path_and_scheme(serve, spidey, names, tmp_path):
    names.update(dict.fromkeys(("site.test", "sub.site.test", "bank.test"), "127.0.0.1"))
    site, other_port = serve(), serve()
    own, sub, bank = (f"http://{host}:{site.port}" for host in ("site.test", "sub.site.test", "bank.test"))
    site.fallback = page("/admin/a", f"{sub}/sub", f"{bank}/bank", f"http://site.test:{other_port.port}/")
    (tmp_path / "jar").write_text(
        "site.test\tFALSE\t/\tFALSE\t0\thost\t1\n"
        ".site.test\tTRUE\t/\tFALSE\t4102444800\twide\t1\n"
        "site.test\tFALSE\t/admin\tFALSE\t0\tadmin\t1\n"
        "site.test\tFALSE\t/\tTRUE\t0\tsecure\t1\n"
        "site.test\tFALSE\t/\tFALSE\t1000\texpired\t1\n"
        "bank.test\tFALSE\t/\tFALSE\t0\tbank\t1\n"
    )

    def sent(*options):
        spidey.check(own, "--cookies", "jar", "--no-obey-robots", *options)
        return {hit.path: set(cookies_of(hit)) for hit in site.hits}

    assert sent() == {"/": {"host", "wide"}, "/admin/a": {"host", "wide", "admin"}, "/sub": set(), "/bank": set()}
    assert [hit.headers["Cookie"] for hit in other_port.hits] == [None]
    assert sent("--allowed-domain", "site.test")["/sub"] == {"wide"}


@pytest.mark.parametrize("domain", ["localhost\tFALSE", ".localhost\tTRUE", "localhost:8000\tFALSE"])
def test_localhost_gets_its_cookies_even_if_secure(serve, spidey, names, tmp_path, domain):
    names["localhost"] = "127.0.0.1"
    site = serve({"/": page()})
    (tmp_path / "jar").write_text(f"{domain}\t/\tTRUE\t0\tsid\t1\n")
    spidey.check(f"http://localhost:{site.port}/", "--cookies", "jar")
    assert site.hits[-1].headers["Cookie"] == "sid=1"


def test_a_loop_that_sets_a_cookie_ends(members, spidey):
    def greet(hit):
        return page() if "seen" in cookies_of(hit) else redirect("/1", **{"Set-Cookie": "seen=1"})

    members.pages["/1"] = greet
    assert bad_paths(spidey.check(members.url, *members.login)) == ["/0/more"]


@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_session_that_ends_is_renewed_and_changes_nothing(serve, spidey, refusal):
    members = Members(serve, refusal)
    options = (members.url, *members.login, "--require-text", "Hello, ann")
    unbroken = spidey.check(*options)
    members.ending_at = {"/5", "/7/more"}
    assert spidey.check(*options).report_bytes == unbroken.report_bytes
    assert bad_paths(unbroken) == ["/0/more"]
    assert len(members.issued) == 1 + 3


def test_a_redirect_to_the_form_renews_the_session_with_no_text_to_look_for(members, spidey):
    members.ending_at = {"/5"}
    run = spidey.check(members.url, *members.login)
    assert bad_paths(run) == ["/0/more"]
    assert len(members.issued) == 2


@pytest.mark.parametrize(("login", "path"), [("/", "/?p=a"), ("/?r=my/login", "/?r=my/a")])
def test_pages_that_share_the_path_of_a_latin_1_form_are_watched_too(serve, spidey, login, path):
    def answer(hit):
        if b"pass=c%F6rrect" in hit.body:
            return redirect("/home", 302, **{"Set-Cookie": f"sid={members.new_session()}"})
        if hit.path == path and len(members.issued) == 1:
            members.live.clear()
        if hit.path == login or cookies_of(hit).get("sid") not in members.live:
            return Reply(FORM, content_type="text/html; charset=iso-8859-1")
        return {"/home": page(path), path: page("/gone")}.get(hit.path, Reply(status=404))

    members = Members(serve)
    members.site.fallback = answer
    run = spidey.check(members.site.url("/home"), "--login-url", members.site.url(login), *members.fields)
    assert bad_paths(run) == ["/gone"]


@pytest.mark.parametrize("refusal", REFUSALS)
def test_cookies_that_end_stop_the_crawl_until_it_is_given_new_ones(serve, spidey, tmp_path, refusal):
    members = Members(serve, refusal)
    members.site.routes["/robots.txt"] = Reply(status=404)
    members.pages["/"] = page(*NUMBERS, text="Hello")
    options = (members.url, "--cookies", members.save_cookies(tmp_path / "old"), "--require-text", "Hello")
    unbroken = spidey.check(*options)
    members.ending_at = {"/5"}
    stopped = spidey.check(*options, "--crawl-id", "c")
    stopped.assert_one_line(1, "not signed in", "spidey resume c --cookies")
    assert not stopped.report["complete"]
    assert spidey("resume", "c").code == 1
    assert spidey("resume", "c", "--cookies", members.save_cookies(tmp_path / "new")).code == 3
    assert stopped.report_bytes == unbroken.report_bytes


def test_a_page_without_the_text_costs_one_more_login_and_is_named(members, spidey):
    members.pages["/3"] = page(text="A bare page")
    run = spidey.check(members.url, *members.login, "--require-text", "Hello")
    run.assert_one_line(1, members.site.url("/3"), "--require-text")
    assert len(members.issued) == 2


def test_logins_that_never_help_are_not_repeated(members, spidey):
    spidey.check(members.url, *members.login, "--require-text", "Goodbye").assert_one_line(1, "did not help")
    assert len(members.issued) == 2


@pytest.mark.parametrize("field", ["name=code autocomplete=one-time-code", "name=user[otp_attempt]"])
def test_a_second_factor_is_no_login(members, spidey, field):
    members.pages["/"] = page(text=f"Hello<form method=post><input {field}></form>")
    spidey.check(members.url, *members.login).assert_one_line(1, "one-time code", "--cookies")
    assert spidey.check(members.url, *members.login, "--require-text", "Hello").code == 0


def test_a_resume_logs_in_again(members, spidey):
    wrong = spidey.check(members.url, *members.login[:-1], "pass=wrong", "--crawl-id", "c")
    wrong.assert_one_line(1, "did not work", "showed the form again")
    assert [hit.method for hit in members.site.hits] == ["GET", "POST"]
    spidey("resume", "c").assert_one_line(2, "--login-field")
    assert spidey("resume", "c", *members.fields).code == 3
    assert bad_paths(wrong) == ["/0/more"]
    assert spidey("resume", "c").code == 3


def test_a_series_outlives_its_sessions_and_is_apart_from_a_visitors(members, spidey, tmp_path):
    nightly = (members.url, "--fail-on", "new", "--cache-ttl", "1h")
    assert spidey.check(*nightly, "--cookies", members.save_cookies(tmp_path / "monday")).code == 3
    visitor = spidey.check(*nightly)
    assert "/0" not in visitor.pages
    assert spidey.check(*nightly, "--cookies", members.save_cookies(tmp_path / "tuesday")).code == 0


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("<div id=app></div>", "has no form"),
        ("<form method=post><input name=username><input name=pass></form>", "did you mean 'username'"),
        ("<form><input name=user><input name=pass></form>", "not posted"),
        ("<form method=post action=OTHER><input name=user><input name=pass></form>", "another site"),
        ("<form method=post action=/moved><input name=user><input name=pass></form>", "another site"),
        ("<form method=post action=/gone><input name=user><input name=pass></form>", "404"),
    ],
)
def test_a_form_that_cannot_be_posted_is_explained(members, serve, spidey, form, words):
    other = serve(host="127.0.0.2")
    members.site.routes |= {"/login": form.replace("OTHER", other.url()), "/moved": redirect(other.url(), 307)}
    members.site.routes["/gone"] = Reply(status=404)
    spidey.check(members.url, *members.login).assert_one_line(1, "did not work", words)
    assert other.hits == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--login-field", "a=hunter2"], "--login-url"),
        (["--login-url", "http://127.0.0.1/", "--login-field", "hunter2"], "NAME=VALUE"),
        (["--login-url", "http://a:hunter2@127.0.0.1/"], "login_field"),
        (["--login-url", "http://127.0.0.1/", "--login-field", "a=env:NO_SUCH_VARIABLE"], "NO_SUCH_VARIABLE"),
        (["--cookies", "absent"], "cannot read"),
    ],
)
def test_bad_options_are_refused_before_any_request(members, spidey, options, words):
    run = spidey.check(members.url, *options)
    run.assert_one_line(2, words)
    assert "hunter2" not in run.err
    assert members.site.hits == []


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ('[{"name": "sid", "value": "hunter2"}]', 2, "JSON"),
        ("# A comment\nCookie: sid=hunter2", 2, "line 2"),
        ("other.test\tFALSE\t/\tFALSE\t0\tsid\thunter2", 2, "no cookie for 127.0.0.1"),
        ("127.0.0.1\tFALSE\t/\tFALSE\t1000\tsid\thunter2", 1, "expired"),
    ],
)
def test_a_useless_cookie_file_is_explained_and_never_quoted(members, spidey, tmp_path, text, code, words):
    (tmp_path / "jar").write_text(text)
    run = spidey.check(members.url, "--cookies", "jar")
    run.assert_one_line(code, words)
    assert "hunter2" not in run.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("gap", ["\t", " ", "    "])
def test_a_cookie_file_as_people_save_and_paste_it(tmp_path, encoding, gap):
    text = "\r\n #HttpOnly_.Site.test|true|/|FALSE|4102444800.5|sid|a=b c \r\n::1|FALSE|/x|TRUE|0|empty|\r\n"
    (tmp_path / "jar").write_bytes(text.replace("|", gap).encode(encoding))
    assert read_cookies(str(tmp_path / "jar")) == [
        ("site.test", True, "/", False, 4102444800.5, "sid", "a=b c"),
        ("[::1]", False, "/x", True, float("inf"), "empty", ""),
    ]


def test_empty_columns_do_not_shift_the_others(tmp_path):
    (tmp_path / "jar").write_text("a.test\tFALSE\t/\tFALSE\t0\t\tnameless\na.test\tFALSE\t/\tFALSE\t\t12\t34\n")
    assert read_cookies(str(tmp_path / "jar")) == [("a.test", False, "/", False, float("inf"), "12", "34")]


def test_workers_are_never_asked_to_sign_in(members, spidey):
    spidey("submit", members.url, *members.login).assert_one_line(2, "no worker")
    spidey.check(members.url, *members.login, "--crawl-id", "c")
    spidey("retry", "c").assert_one_line(2, "no worker")
