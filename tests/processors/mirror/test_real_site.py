from urllib.parse import unquote, urlsplit

from tests.processors.mirror.copies import records
from tests.support import manual, nginx


def test_the_python_tutorial_opens_from_disk_with_its_styles(spidey_process, browser, tmp_path):
    root = manual("python3.11-doc")
    with nginx(root, tmp_path) as origin:
        run = spidey_process("mirror", f"{origin}/tutorial/index.html", "copy", "--no-parent", "--warc", "a.warc.gz")
        browser.goto(f"{origin}/tutorial/index.html")
        live = browser.screenshot()
    assert run.code == 0
    for record in records(tmp_path / "a.warc.gz"):
        assert record.payload == (root / unquote(urlsplit(record.url).path[1:])).read_bytes()

    failed = []
    browser.on("requestfailed", lambda request: failed.append(request.url))
    browser.goto((tmp_path / "copy/tutorial/index.html").as_uri())
    assert failed == []
    assert browser.screenshot() == live
    assert spidey_process.check("./copy", "--no-check-external").findings == []
