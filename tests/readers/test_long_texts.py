def test_the_words_of_a_large_ordinary_page_fit_the_parsers_memory(serve, spidey):
    site = serve({"/": ("<p>" + "we go on " * 100) * 40_000})
    run = spidey.crawl(site.url(), "--cache", "off")
    assert run.report["results"]["word-counter"] == dict.fromkeys(("go", "on", "we"), 4_000_000)
