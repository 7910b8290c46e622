import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidey_project.base.net.robots import RobotsRules, product_token

CHROME = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Safari/537.36"


def obeys(agent, group):
    rules = RobotsRules(f"User-agent: *\nDisallow: /all\n\nUser-agent: {group}\nDisallow: /own", agent)
    assert rules.allows("http://site.test/all") != rules.allows("http://site.test/own")
    return rules.allows("http://site.test/all")


@pytest.mark.parametrize(
    ("agent", "token"),
    [
        ("Spidey/0.1.0", "spidey"),
        ("spidey", "spidey"),
        ("Mozilla/5.0 (compatible; Spidey/1.0)", "spidey"),
        ("Mozilla/5.0 (compatible; Spidey; +https://x.test/bot)", "spidey"),
        ("Mozilla/5.0 (+https://x.test/a/b; me@x.test) Spidey/1.0", "spidey"),
        ("MyBot/2.0 (+https://x.test)", "mybot"),
        ("MJ12bot/v1.4 Spidey/1.0", "mj12bot"),
        (f"{CHROME} Link-Bot/3", "link-bot"),
        (CHROME, ""),
        ("Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0", ""),
    ],
)
def test_the_product_token(agent, token):
    assert product_token(agent) == token


@pytest.mark.parametrize(
    "group", ["Spidey", "SPIDEY", "Spidey/1.0", "spidey/9 (+https://x.test)", "Spidey*", "Spidey#"]
)
def test_a_group_that_names_us(group):
    assert obeys("Mozilla/5.0 (compatible; Spidey/1.0)", group)


@pytest.mark.parametrize("group", ["Spi", "Spidey-News", "Spidey2", "Mozilla", "compatible", "x.test", "us", "u"])
def test_a_group_that_names_another(group):
    assert not obeys("Mozilla/5.0 (compatible; Spidey/1.0; +https://x.test)", group)


@pytest.mark.parametrize("group", ["Chrome", "Linux", "Mozilla/4.0 (compatible; MSIE 4.0; Windows 95)"])
def test_a_browser_string_obeys_the_group_for_everyone(group):
    assert not obeys(CHROME, group)


def test_all_the_groups_that_name_us_count():
    text = "user agent Spidey/1\nUser-agent: B\nDisallow: /a\nUser-agent: C\nDisallow: /b\n"
    text += "Useragent:spidey\nCrawl-delay: 2"
    rules = RobotsRules(text, "Spidey/2")
    assert not rules.allows("http://site.test/a")
    assert rules.allows("http://site.test/b")
    assert rules.crawl_delay == 2


names = st.text("abAB-_", min_size=1, max_size=3)


@given(names, names, st.sampled_from(["{}", "{}/1.0 (+https://a.test/b/)", "Mozilla/5.0 (compatible; {}/2)"]))
def test_a_group_applies_exactly_if_the_names_are_equal_but_for_case(ours, theirs, form):
    assert obeys(form.format(ours), theirs) == (ours.lower() == theirs.lower())
