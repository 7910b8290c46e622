"""The names of pages and files, in forms that stay the same however a link spells them."""

import posixpath
import re
from functools import lru_cache
from urllib.parse import unquote

from spidey_project.base.net.urls import top_of

# What a generator makes pages of.
SOURCE_ENDINGS = (".md", ".markdown", ".mdx", ".rst")
_PAGE_ENDINGS = {"html", "htm", "xhtml", "shtml", "php", "asp", "aspx", "jsp", "md", "markdown", "mdx", "rst"}
_IMAGE_ENDINGS = {"png", "jpg", "jpeg", "gif", "svg", "webp", "avif"}
_INDEXES = {"index", "_index", "readme"}
_WORD = re.compile(r"[^\W_]+")
_NUMBERING = re.compile(r"\d+|(?<=[-_])[a-z](?![^-_.])", re.IGNORECASE)


def path_in(link: str) -> str:
    """Give a link without its query and fragment."""
    return link.partition("#")[0].partition("?")[0]


def route_of(link: str) -> str:
    """Give what `guide/`, `guide.html`, `guide/index.html` and `guide.md` have in common."""
    path = path_in(link)
    return route_of_path(unquote(path) if "%" in path else path)


def route_of_path(path: str) -> str:
    route = _without_ending(path.rstrip("/"))
    folder, _, name = route.rpartition("/")
    return folder if name.lower() in _INDEXES else route


def _without_ending(path: str) -> str:
    stem, dot, ending = path.rpartition(".")
    return stem if dot and ending.lower() in _PAGE_ENDINGS else path


def loosened(route: str) -> str:
    """Give what is also the same in any letter case, and for any type of image."""
    stem, dot, ending = route.lower().rpartition(".")
    return stem + dot + ("image" if dot and ending in _IMAGE_ENDINGS else ending)


def name_of(link: str) -> str:
    return loosened(route_of(link)).rpartition("/")[2]


def is_index(link: str) -> bool:
    """Whether it names the page of a folder."""
    path = path_in(link)
    return path.endswith("/") or _without_ending(path).rpartition("/")[2].lower() in _INDEXES


def ending_of(link: str) -> str:
    return posixpath.splitext(path_in(link))[1].lower()


def below(folder: str, path: str) -> str:
    """Resolve a path against a folder's route. `..` stops at the top of the site."""
    top = top_of(f"{folder}/")
    joined = posixpath.normpath(f"/{f'{folder}/'.removeprefix(top)}/{path}").lstrip("/")
    return f"{top}{joined}".removesuffix("/")


def folder_of(url: str) -> str:
    """Give the route that a page's relative links start from."""
    return unquote(path_in(url).rpartition("/")[0])


def ancestors_of(route: str) -> list[str]:
    """Give the route and each folder above it, up to the top of the site."""
    top = top_of(f"{route}/").removesuffix("/")
    names = route.removeprefix(top).split("/")
    return [top + "/".join(names[:count]) for count in range(len(names), 0, -1)]


def words_of(text: str) -> list[str]:
    return _WORD.findall(unquote(text).casefold())


@lru_cache(maxsize=16_384)
def in_words(text: str) -> str:
    """Give its words alone, so that DROP USER is not dropuser."""
    return " ".join(words_of(text))


# Each missing anchor is held against all of its page's.
@lru_cache(maxsize=16_384)
def plain(text: str) -> str:
    """Give its letters and digits alone."""
    return "".join(words_of(text))


@lru_cache(maxsize=16_384)
def numbers_in(name: str) -> str:
    """`release-15` is no typo of `release-16`, nor `step-a` of `step-b`, so only names numbered alike are compared."""
    return "".join(_NUMBERING.findall(name)).lower()
