from tests.site import page, redirect


def test_pages_that_lead_to_a_password_form_give_a_warning(serve, spidey):
    site = serve({"/": page("/login", "/a", "/b"), "/login": "<input type=password>", "/b": "open"})
    site.routes["/a"] = redirect("/login", 302)
    assert spidey.check(site.url(), "--header", "Cookie: expired").warnings == []
    site.routes["/b"] = redirect("/login", 302)
    assert spidey.check(site.url(), "--header", "Cookie: expired").warnings == ["login-form"]
    assert spidey.check(site.url()).warnings == []
