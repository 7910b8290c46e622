"""Every result is its monoid's fold, and any processor's findings reach every report."""

import operator

import pytest

from spidey_project import Finding, Monoid, Processor, Referrer, Summary, Verdict
from spidey_project.pipelines.processors import ProcessorPipeline
from spidey_project.processors.registry import BUILTIN, builtin_class
from tests.site import page


@pytest.fixture
def site(serve):
    return serve({"/": page("/a", "/gone", text="<title>Home</title>"), "/a": page("/lost", text="TODO")})


@pytest.mark.parametrize("name", BUILTIN)
def test_a_result_is_what_the_monoid_makes_it(site, spidey, monkeypatch, name):
    assert spidey.crawl(site.url(), "--processors", name, "--crawl-id", "c").report["results"][name]
    cls = builtin_class(name)
    assert cls.name == name
    identity = cls.monoid.identity
    monkeypatch.setattr(cls, "monoid", Monoid(identity, lambda left, right: identity()))
    assert not spidey.crawl(site.url(), "--processors", name).report["results"][name]
    assert not spidey.reporting("report", "c").report["results"][name]


def test_the_fold_happens_in_close_spider(site, spidey, monkeypatch):
    monkeypatch.delattr(ProcessorPipeline, "close_spider")
    assert not (spidey.crawl(site.url()).folder / "report.json").exists()


class Unfinished(Processor[list[str]]):
    monoid = Monoid(identity=list, combine=operator.add)
    verdict = "broken"

    async def apply(self, url, response):
        return [url] if b"TODO" in response.body else []

    def keeps_body(self, response):
        return b"TODO" in response.body

    def finish_result(self, folded, crawl):
        return {"pages": folded}

    def list_findings(self, result, crawl):
        return [Finding(url, Verdict(self.verdict, "to-do"), [Referrer(url, "<b>", 1)]) for url in result["pages"]]

    def summarize_result(self, result, crawl):
        return Summary("1 unfinished page", "Unfinished pages", [("all", 1)])

    def write_files(self, result, crawl):
        with open(f"{crawl.config.output_dir}/drafts", "wb") as file:  # noqa: PTH123
            file.writelines(body for _, body in crawl.bodies())


UNFINISHED = ("--processors", "unfinished", "-s", f'SPIDEY_PROCESSORS={{"unfinished": "{__name__}.Unfinished"}}')


def test_a_users_findings_reach_every_report_and_the_exit_code(site, spidey):
    site.routes |= {"/gone": "here", "/lost": "here"}
    run = spidey.check(site.url(), *UNFINISHED, "--formats", "html,csv,junit,markdown")
    assert run.code == 3
    assert run.report["results"]["unfinished"] == {"pages": [site.url("/a")]}
    assert run.json("changes.json")["links"]["new"] == [site.url("/a")]
    texts = [(run.folder / f"report.{ending}").read_text() for ending in ("html", "csv", "junit.xml", "md")]
    assert [text for text in (run.out, *texts) if "to-do" not in text] == []
    assert "1 unfinished page" in run.out
    assert "Unfinished pages" in texts[0]
    assert (run.folder / "drafts").read_bytes().startswith(b"TODO")


def test_a_step_that_fails_names_its_processor(site, spidey, monkeypatch):
    monkeypatch.setattr(Unfinished, "verdict", "dubious")
    spidey.crawl(site.url(), *UNFINISHED).assert_one_line(1, "'unfinished'", "dubious")
