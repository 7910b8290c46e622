"""What a visitor does on the web page."""

from urllib.parse import urljoin

from lxml import html

from tests.support import wait_until

# Options for the API, and fields of the form.
CHECK = {"processors": "link-checker", "check_anchors": True, "links": "all"}
LINK_CHECK = {"preset": "check", "check_anchors": "on", "obey_robots": "on"}


def finished(server, **options):
    """Run a crawl by the API, and give the path of its page."""
    started = server.post("/api/crawls", json=options)
    assert started.status_code == 201, started.text
    path = f"/crawls/{started.json()['crawl_id']}"
    wait_until(lambda: server.get(f"/api{path}").json()["exit_code"] is not None)
    return path


def crawls(server):
    return server.get("/api/crawls").json()["crawls"]


def _text_of(element):
    return " ".join(element.text_content().split())


class Visitor:
    """It follows links and sends forms as a browser without scripts would, at a small part of the cost.

    Links, buttons and fields are found by what a person reads, and a name that is not unique fails the test.
    """

    def __init__(self, server):
        self.server = server
        self.open("/")

    def open(self, path):
        self._show(self.server.get(path, follow_redirects=True))

    def _show(self, answer):
        assert answer.status_code < 500, answer.text
        self.url = answer.url
        self.page = html.document_fromstring(answer.text)
        assert all(path.startswith("/static/") for path in self.page.xpath("//@src | //link/@href"))

    def wait_for(self, text):
        """Reload until the page has `text`, where the script would bring it."""

        def has_come():
            self.open(self.url)
            return text in self.text

        wait_until(has_come)

    def wait_for_results(self):
        self.wait_for("Delete this run")

    @property
    def text(self):
        return _text_of(self.page.body)

    def texts(self, selector):
        return [_text_of(each) for each in self.page.cssselect(selector)]

    def figure(self, name):
        return dict(zip(self.texts(".figures dt"), self.texts(".figures dd"), strict=True))[name]

    def _named(self, selector, name):
        [found] = [each for each in self.page.cssselect(selector) if each.get("aria-label", _text_of(each)) == name]
        return found

    def address(self, name, within="body"):
        return urljoin(str(self.url), self._named(f"{within} a", name).get("href"))

    def follow(self, name, within="body"):
        self.open(self.address(name, within))

    def download(self, name):
        """Give the name that a browser would save it under, and its content."""
        answer = self.server.get(self.address(name)).raise_for_status()
        kind, saved_as = answer.headers["Content-Disposition"].split("; filename=")
        assert kind == "attachment"
        return saved_as.strip('"'), answer.content

    def field(self, label):
        found = self._named("label, input[aria-label]", label)
        if found.tag == "input":
            return found
        return found.find("input") if found.for_element is None else found.for_element

    def fill(self, label, value):
        self.field(label).value = value

    def tick(self, label, is_on=True):
        self.field(label).checked = is_on

    def choose(self, label, choice):
        field = self.field(label)
        [field.value] = [option.get("value") for option in field if option.text == choice]

    def press(self, name, within="body", files=None):
        button = self._named(f"{within} button", name)
        form = next(button.iterancestors("form"))
        values = dict(form.form_values())
        if button.get("name"):
            values[button.get("name")] = button.get("value")
        action = urljoin(str(self.url), button.get("formaction") or form.get("action"))
        if form.method == "GET":
            answer = self.server.get(action, params=values)
        else:
            assert bool(files) == (form.get("enctype") == "multipart/form-data")
            answer = self.server.post(action, data=values, files=files, follow_redirects=True)
        self._show(answer)

    def start(self, url):
        self.fill("URL", url)
        self.press("Start")

    def refusal(self, label):
        """Give the message of a field that is marked as invalid and has the focus."""
        field = self.field(label)
        assert (field.get("aria-invalid"), self.page.cssselect("[autofocus]")) == ("true", [field])
        [message] = self.texts(f"#{field.get('aria-describedby')}[role=alert]")
        return message
