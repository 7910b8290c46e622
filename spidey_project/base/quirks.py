"""What Spidey knows of particular sites, tools and services. Each entry says who does what, and so why it is here."""

import re
from collections.abc import Collection, Container, Iterable
from typing import NamedTuple
from urllib.parse import unquote

# Links

# Cloudflare's script turns these into mailto: links before a visitor sees them.
HIDDEN_ADDRESS = "/cdn-cgi/l/email-protection"
# Sphinx's script swaps the icon of a folding index for its twin, which no markup names.
SWAPPED_ICON = "img.toggler[src$='_static/minus.png']"
SWAPPED_NAMES = ("minus.png", "plus.png")
# Where the scripts that load images late find them.
LATE_SOURCES = ("data-src", "data-lazy-src", "data-original")
LATE_SOURCE_SETS = ("data-srcset", "data-lazy-srcset")
# There, this is a template's gap, or an order to holder.js to draw a placeholder.
NO_SOURCE = re.compile(r"[{}<>]|holder\.js/")
# Rails and Turbo send a link that has one of these by another method, or ask first.
METHOD_ATTRIBUTES = ("data-method", "data-turbo-method")
CONFIRM_ATTRIBUTES = ("data-confirm", "data-turbo-confirm")
# docsify writes an anchor as a query.
ANCHOR_QUERY = "?id="
# GitHub and its like put this before the anchors of users' content, and take it off again with a script.
USER_CONTENT = "user-content-"
# Their scripts also make an anchor of each line of a file.
SOURCE_LINES = re.compile(r"L\d+(C\d+)?(-L?\d+(C\d+)?)?")
# The pages of a repository on GitHub that are no files.
GITHUB_PAGES = (
    "actions|archive|blame|blob|branches|commits?|community|compare|contributors|deployments|discussions|edit|forks?"
    "|generate|graphs|issues|labels|milestones?|network|packages|pkgs|projects|pulls?|pulse|raw|releases|security"
    "|settings|stargazers|tags|tree|watchers|wiki|workflows"
)
# GitHub copies these into a pull request or an issue, so that their links start from that page.
GITHUB_FORMS = re.compile(r"/(pull_request|issue)_template(\.md$|/)", re.IGNORECASE)

# Generators, by the files that show their projects. Where a `+` joins two, it takes both.
# What follows a `:` is a text in the file.

# They read a link as the path of a file, and not as a URL.
FILE_LINKING_GENERATORS = (
    *("mkdocs.yml", "mkdocs.yaml", "zensical.toml", "conf.py+index.rst", "conf.py+index.md"),
    *(f"{folder}docusaurus.config.{ending}" for folder in ("", "website/") for ending in ("js", "mjs", "ts")),
)
HUGO = ("hugo.toml", "hugo.yaml", "hugo.json", ".hugo_build.lock", "config/_default", "config.toml+content")
# docsify and GitHub's wikis read every link from the top, whichever page has it.
READING_FROM_TOP = ("_sidebar.md", "index.html:$docsify", "_Sidebar.md", "Home.md")
# The rest are Jekyll and Hexo, Eleventy, mdBook, Mintlify, and those that the names show.
GENERATORS = (
    *FILE_LINKING_GENERATORS,
    *HUGO,
    *READING_FROM_TOP,
    *("_config.yml", "_config.yaml", ".eleventy.js", "book.toml", "mint.json", "docs.json:mintlify"),
    *(".vitepress", ".vuepress", "pelicanconf.py", "_quarto.yml", "docfx.json"),
    *(
        f"{name}config.{ending}"
        for name in ("eleventy.", "astro.", "gatsby-", "next.", "nuxt.", "svelte.")
        for ending in ("js", "cjs", "mjs", "ts")
    ),
)
# Unless it lies in one of these folders, a generator leaves a README and its like to GitHub.
CONTENT_FOLDERS = frozenset({"content", "doc", "docs", "source", "src"})
ONLY_ON_GITHUB = re.compile(r"\.github/|(.*/)?((?i:readme)|[A-Z_]+)\.[^/]*$")
# Such a file is a part of other pages, as are the forms of GitHub and GitLab, and its links start from those.
PART_OF_OTHERS = re.compile(
    r"(^|[/_])(includes?|layouts?|partials|parts|snippets|templates?|views)/|_template\.md$", re.IGNORECASE
)
# Vite, Hugo and others serve what lies in these at the top of the site.
STATIC_FOLDERS = ("public", "static")
# The expressions of Jinja, Liquid, Go, ERB, PHP, JavaScript and Create React App.
TEMPLATE_EXPRESSION = re.compile(r"\{[{%]|<[%?]|\$\{|%[A-Z]+_[A-Z_]+%")

# Content. A name is one whole class or id, in lower case and without `-` and `_`.

# What themes call a header, a footer or a sidebar. The last few are Django's and Apache's manuals'.
FRAME_NAMES = re.compile(
    r"(site|page|global|main|top|bottom|left|right|side|sphinx)?"
    r"(header|footer|sidebar|masthead|nav(bar|igation|header|footer)?|breadcrumbs?)(wrap|wrapper|container)?"
    r"|cookie(banner|notice|consent)|skiplinks?|hd|ft|(top|bottom)lang|quickview"
)
MENU_NAMES = re.compile(r"(?!has|with|no|show).*(nav|navbar|navigation|menu|menubar|sidebar|breadcrumbs?|pagination)")
CONTENTS_NAMES = re.compile(r"(dw|page)?toc|tableofcontents")
CONTENT_NAMES = re.compile(r"(main|page)?content|(yui)?main")
# Wikis say there who last saved or locked the page, and when. It changes though nobody edits the page.
PAGE_STAMP_CLASS = re.compile(r"\b(docInfo|pageId|printfooter|last-?(modified|updated))\b")
# Sphinx and DocBook make a section's id from its heading, which may well be "Navigation".
SECTION_CLASS = re.compile(r"\b(ref)?sect(ion|\d)\b")
# The permalinks and edit buttons of Sphinx, MkDocs, Docusaurus, VitePress, MediaWiki and DokuWiki.
HEADING_TOOLS = "a.headerlink,a.permalink,a.hash-link,a.header-anchor,.mw-editsection,.secedit,a:has(>.viewcode-link)"
# Highlighters name a code block's language in a class.
CODE_LANGUAGE = re.compile(r"\b(?:language|lang|highlight)-(?!default|none|text)([\w+#]+)")
# A wiki's views of its own state. A crawl itself changes them: it locks pages, and sets the wiki's indexer off.
WIKI_TOOL = re.compile(
    r"[?&](do|action)=(edit|history|revisions|diff|recent|backlink|index|media|info)(&|$)"
    r"|/lib/exe/(detail|mediamanager)\.php|/_detail/"
)

# Proxies

# Squid marks its own refusals with a header, and these name themselves as the server.
PROXY_ERROR_HEADER = "x-squid-error"
PROXY_SERVERS = ("tinyproxy", "privoxy")

# Bot walls: the answers that sites keep for robots. A visitor gets the page, at worst after a challenge.

_ANY_STATUS = range(1000)


class Wall(NamedTuple):
    name: str
    statuses: Container[int]
    # The header that marks it, if its status is not enough, and some of that header's value, in lower case.
    header: str = ""
    value: str = ""


# A header that a service puts on every answer counts only with the statuses of its refusals.
WALLS = (
    Wall("Cloudflare", _ANY_STATUS, "cf-mitigated", "challenge"),
    Wall("AWS WAF", _ANY_STATUS, "x-amzn-waf-action"),
    Wall("Vercel", _ANY_STATUS, "x-vercel-mitigated"),
    Wall("Anubis", _ANY_STATUS, "set-cookie", "-anubis-cookie-verification"),
    Wall("SiteGround", {202, 403}, "sg-captcha"),
    Wall("DataDome", {401, 403, 405}, "x-datadome"),
    Wall("DataDome", {401, 403, 405}, "x-dd-b"),
    Wall("Akamai", {403}, "server", "akamaighost"),
    Wall("Sucuri", range(400, 600), "x-sucuri-block"),
    Wall("Sucuri", {307, 403}, "x-sucuri-id"),
    Wall("Imperva", {403}, "x-iinfo"),
    Wall("Kasada", {403, 429}, "x-kpsdk-ct"),
    Wall("DDoS-Guard", {403}, "server", "ddos-guard"),
    Wall("LinkedIn", {999}, "x-li-fabric"),
    Wall("LinkedIn", {999}, "x-li-pop"),
    Wall("Facebook", {400}, "x-fb-debug"),
    Wall("Amazon", {405, 503}, "x-amz-rid"),
    # Spidey accepts any type, so a 406 is a filter's, such as ModSecurity. Shopify's is 430.
    Wall("a filter", {406, 418, 430}),
)


# Anubis's cookie's name can be changed, and older versions set none. A page that only tells of it has no such tag.
ANUBIS_TAG = re.compile(rb"""<script [^<>]{0,200}(id="anubis_challenge"|/\.within\.website/x/cmd/anubis/)""")


# docsify: each route is a Markdown file, and some files are looked for in several folders.


def real_failures(failed: Iterable[str], loaded: Collection[str], *, has_fallbacks: bool) -> list[str]:
    """Leave out a `_sidebar.md` and its like, or a translation, that was then found in another folder."""
    found = set(map(_file_name, loaded))

    def was_found_elsewhere(name: str) -> bool:
        return name in found and (has_fallbacks or name.startswith("_"))

    return [url for url in failed if not was_found_elsewhere(_file_name(url))]


def is_file_of_route(url: str, page_url: str) -> bool:
    route = unquote(page_url.partition("#")[2].partition("?")[0])
    if not route:
        return False
    file = f"{route}README.md" if route.endswith("/") else f"{route.removesuffix('.md')}.md"
    return unquote(url.partition("?")[0]).endswith(file)


def _file_name(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[2]
