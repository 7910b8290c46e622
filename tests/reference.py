"""The oracle: a sequential crawler over a site that is a dict, and random sites for it."""

import random

from tests.site import Raw, page, redirect


def random_site(seed, size=30):
    """path → ("page", links) | ("redirect", target) | ("status", code) | ("hang-up",)"""
    rng = random.Random(seed)
    paths = [f"/{number}" for number in range(size)]

    def node():
        kind = rng.choices(["page", "redirect", "status", "hang-up"], [12, 5, 2, 1])[0]
        if kind == "page":
            return kind, rng.choices(paths, k=rng.randint(0, 5))
        return kind, rng.choice(paths) if kind == "redirect" else rng.choice([404, 410, 500, 503])

    return {path: node() for path in paths} | {"/0": ("page", rng.sample(paths, 4))}


def routes_for(model, seed, most_delay=0.02):
    rng = random.Random(seed)

    def reply(path, kind, detail):
        if kind == "hang-up":
            return Raw([b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 99\r\n\r\ncut"])
        if kind == "redirect":
            answer = redirect(detail)
        else:
            answer = page(*detail, text=f"page {path}") if kind == "page" else page("/never", status=detail)
        answer.delay = rng.random() ** 3 * most_delay
        return answer

    return {path: reply(path, *node) for path, node in model.items()}


def reference_crawl(model, max_depth, max_pages):
    """(path, depth, state) in crawl order."""
    states = {"page": "fetched", "status": "fetched", "redirect": "redirected", "hang-up": "failed"}
    seen, level, admitted, depth, pages = {"/0"}, ["/0"], 1, 0, []
    while level:
        chains = [[path] for path in level]
        for hop in range(20):
            for chain in chains:
                kind, target = model[chain[-1]]
                if len(chain) == hop + 1 and kind == "redirect" and target not in seen:
                    seen.add(target)
                    chain.append(target)
        level = []
        for path in (path for chain in chains for path in chain):
            kind, links = model[path]
            pages.append((path, depth, states[kind]))
            for link in links if kind == "page" and depth < max_depth else ():
                if link not in seen and admitted < max_pages:
                    seen.add(link)
                    level.append(link)
                    admitted += 1
        depth += 1
    return pages
