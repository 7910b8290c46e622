"""A server that takes DELAY seconds a page: python -m benchmarks.slow_server PORT DELAY PAGES

`/` links to PAGES pages, and `/chain/N` to `/chain/N-1`. `/span` tells how many pages were served since it
was last asked, and over how many seconds.
"""

import asyncio
import sys
import time

from aiohttp import web


def application(delay, pages):
    starts = []

    async def page(request):
        starts.append(time.perf_counter())
        await asyncio.sleep(delay)
        if request.path == "/":
            links = [f"/{number}" for number in range(pages)]
        else:
            left = int(request.match_info.get("left", 0))
            links = [f"/chain/{left - 1}"] if left else []
        return web.Response(text="".join(f'<a href="{link}">a page</a>' for link in links), content_type="text/html")

    async def span(request):
        answer = {"pages": len(starts), "seconds": starts[-1] + delay - starts[0]}
        starts.clear()
        return web.json_response(answer)

    app = web.Application()
    app.add_routes([web.get(path, page) for path in ("/", r"/{number:\d+}", r"/chain/{left:\d+}")])
    app.add_routes([web.get("/span", span)])
    return app


if __name__ == "__main__":
    port, delay, pages = sys.argv[1:]
    web.run_app(application(float(delay), int(pages)), host="127.0.0.1", port=int(port), print=None)
