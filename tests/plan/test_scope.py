import socket

import pytest

from tests.site import in_turn, page, redirect

HOSTS = ("site.test", "www.site.test", "docs.site.test", "notsite.test", "other.test")


@pytest.fixture
def site(serve, names):
    """One server under every name."""
    names.update(dict.fromkeys(HOSTS, "127.0.0.1"))
    site = serve()
    site.at = lambda host, path="/": f"http://{host}:{site.port}{path}"
    site.hosts = lambda: {hit.headers["Host"].partition(":")[0] for hit in site.hits}
    return site


@pytest.mark.parametrize(
    ("options", "hosts"),
    [([], HOSTS[:1]), (["--allowed-domain", "site.test"], HOSTS[:3]), (["--no-same-domain-only"], HOSTS)],
)
def test_hosts_in_scope(site, spidey, options, hosts):
    site.routes["/"] = page("/away", *(site.at(host, "/x") for host in HOSTS))
    # A retry must not be a way out either.
    site.routes["/away"] = in_turn(
        page(status=503, headers={"Retry-After": "0"}), redirect(site.at("other.test", "/y"))
    )
    spidey.crawl(site.at("site.test"), "--retries-on-error", 1, *options)
    assert site.hosts() == set(hosts)


def test_the_port_does_not_count(serve, spidey):
    other = serve()
    spidey.crawl(serve({"/": page(other.url("/x"))}).url())
    assert other.paths == ["/x"]


def test_include_and_exclude_spare_the_start_urls(serve, spidey):
    site = serve({"/": page("/docs/a", "/docs/private", "/blog", "/docs/r"), "/docs/r": redirect("/docs/private2")})
    run = spidey.crawl(site.url(), "--include", "/docs/", "--exclude", "private", "--exclude", r"\d/$")
    assert list(run.pages) == ["/", "/docs/a", "/docs/r"]


@pytest.mark.parametrize(("start", "target"), [HOSTS[:2], HOSTS[1::-1], HOSTS[:3:2]])
def test_a_start_urls_redirect_widens_the_scope_within_its_site(site, spidey, start, target):
    site.routes |= {"/": redirect(site.at(target, "/home")), "/home": page("/a")}
    assert list(spidey.crawl(site.at(start)).pages) == ["/", "/home", "/a"]


def test_a_start_url_that_leaves_for_another_site_names_its_target(site, spidey):
    site.fallback = redirect(site.at("other.test", "/login"))
    spidey.check(site.at("site.test")).assert_one_line(1, site.at("other.test", "/login"))
    assert site.hosts() == {"site.test"}


def test_headers_go_only_to_the_start_origins_and_are_never_stored(site, serve, spidey, tmp_path):
    other_port = serve()
    site.routes["/"] = page(*(site.at(host, "/x") for host in HOSTS), f"http://site.test:{other_port.port}/")
    run = spidey.crawl(site.at("site.test"), "--no-same-domain-only", "--header", "X-Token: s3cret-value")
    sent_to = {hit.headers["Host"] for hit in site.hits + other_port.hits if hit.headers["X-Token"] == "s3cret-value"}
    assert sent_to == {f"{host}:{site.port}" for host in HOSTS[:2]}
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"s3cret" not in written and "s3cret" not in run.out + run.err


@pytest.mark.parametrize(("options", "state"), [([], "blocked"), (["--allow-private"], "fetched")])
def test_a_public_site_does_not_lead_to_private_addresses(site, spidey, monkeypatch, options, state):
    resolve = socket.getaddrinfo

    def getaddrinfo(host, port, *arguments):
        # Public only when it is being classified, with no port. Connections still go to loopback.
        if host == "site.test" and not port:
            return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("192.88.99.1", 0))]
        return resolve(host, port, *arguments)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    site.routes |= {"/": page(site.at("other.test", "/named"), "/r"), "/r": redirect(site.url("/literal"))}
    pages = spidey.crawl(site.at("site.test"), "--no-same-domain-only", *options).pages
    assert (pages["/named"]["state"], pages["/literal"]["state"]) == (state, state)
    assert (site.hosts() == {"site.test"}) is (state == "blocked")


def test_a_name_that_does_not_resolve(site, spidey):
    spidey.crawl("http://nowhere.test/").assert_one_line(1, "dns", "nowhere.test")


def test_a_header_value_that_the_server_repeats_is_not_stored(serve, spidey, tmp_path):
    site = serve({"/": page("/in", headers={"ETag": "1", "X-Seen": "t0ken-value"}), "/home": "words"})
    site.routes["/in"] = redirect("/on", **{"Set-Cookie": "copy=s3cret-value; Path=/"})
    site.routes["/on"] = redirect(site.url("/home"), **{"Set-Cookie": "sid=renewed-s3cret; Path=/"})
    values = ("Cookie: sid=s3cret-value; theme=dark", "Authorization: Bearer t0ken-value", "Accept: text/html")
    headers = [word for value in (*values, f"Referer: {site.origin}") for word in ("--header", value)]
    assert list(spidey.crawl(site.url(), *headers).pages) == ["/", "/in", "/on", "/home"]
    spidey.crawl(site.url(), *headers, "--offline").assert_one_line(2, "offline")
    stored = (tmp_path / ".spidey/spidey.db").read_bytes()
    assert b"s3cret" not in stored and b"t0ken" not in stored
