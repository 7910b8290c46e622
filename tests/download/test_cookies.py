import pytest

from spidey_project.download.cookies import Jar


@pytest.mark.parametrize(
    ("source", "header", "url", "sent"),
    [
        ("http://localhost/", "a=1; Domain=localhost", "http://localhost:8000/", "a=1"),
        ("http://[::1]:8000/", "a=1; Secure", "http://[::1]:8000/", "a=1"),
        ("http://127.0.0.1/", "a=1; Domain=127.0.0.1", "http://127.0.0.1/", "a=1"),
        ("http://a.test/", "a=1; Max-Age=3600s", "http://a.test/", "a=1"),
        ("http://a.test/", "a=1; Max-Age=; Expires=soon", "http://a.test/", "a=1"),
        ("http://a.test/", "a=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT", "http://a.test/", "a=1"),
        ("http://a.test/", "a=1; Max-Age=0", "http://a.test/", ""),
        ("http://a.test/", "a=1; expires=Thu, 01-Jan-1970 00:00:01 GMT", "http://a.test/", ""),
        ("http://a.test/", 'a={"b": "c d"}; Priority=High', "http://a.test/", 'a={"b": "c d"}'),
        ("http://www.a.test/", "a=1; Domain=.A.test", "http://b.a.test/", "a=1"),
        ("http://a.test/", "a=1", "http://b.a.test/", ""),
        ("http://a.test/", "a=1; Domain=b.test", "http://b.test/", ""),
        ("http://a.test/", "a=1; Domain=test", "http://b.test/", ""),
        ("https://a.github.io/", "a=1; Domain=github.io", "https://b.github.io/", ""),
        ("https://a.co.uk/", "a=1; Domain=co.uk", "https://b.co.uk/", ""),
        ("https://a.test/", "a=1; Secure", "http://a.test/", ""),
        ("http://a.test/docs/page", "a=1", "http://a.test/docs", "a=1"),
        ("http://a.test/docs/page", "a=1", "http://a.test/docsify", ""),
    ],
)
def test_a_cookie_goes_where_a_browser_would_send_it(source, header, url, sent):
    assert Jar([(source, header)]).header_for(url) == sent


def test_the_longer_path_comes_first_and_a_cookie_replaces_its_like():
    jar = Jar(("http://a.test/", header) for header in ("a=1", "a=2; Path=/docs", "b=1", "a=3", "b=; Max-Age=-1"))
    assert jar.header_for("http://a.test/docs/") == "a=2; a=3"
