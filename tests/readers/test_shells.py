import pytest

from tests.support import manual


@pytest.mark.parametrize("href", ["/", "./", "", "/#/about", "mailto:a@site.test", "javascript:void(0)"])
def test_a_link_that_leads_nowhere_does_not_hide_a_shell(serve, spidey, href):
    site = serve({"/": f"<a href='{href}'>Home</a><div id=app></div><script src=app.js></script>", "/app.js": ""})
    assert spidey.check(site.url()).warnings == ["needs-javascript"]


def test_a_real_start_page_is_looked_at_within_the_caps(serve, spidey):
    page = (manual("apache2-doc") / "ja/index.html").read_bytes()
    run = spidey.check(serve({"/": page}).url(), "--max-depth", 0, "--broken-if-text", "Not found")
    assert (run.code, run.findings) == (0, [])
