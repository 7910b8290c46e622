"""The names of pages and files, in forms that stay the same however a link spells them."""

import posixpath
import re
from urllib.parse import unquote

from spidey_project.base.net.urls import top_of

# What a generator makes pages of.
SOURCE_ENDINGS = (".md", ".markdown", ".mdx", ".rst")
_PAGE_ENDING = re.compile(r"\.(x?html?|shtml|php|aspx?|jsp|md|markdown|mdx|rst)$", re.IGNORECASE)
_IMAGE_ENDING = re.compile(r"\.(png|jpe?g|gif|svg|webp|avif)$", re.IGNORECASE)
_INDEX = re.compile(r"(^|/)(_?index|readme)$", re.IGNORECASE)
_AFTER_PATH = re.compile(r"[?#].*", re.DOTALL)
_WORD = re.compile(r"[^\W_]+")
_NO_DIGIT = re.compile(r"\D+")


def path_in(link: str) -> str:
    """Give a link without its query and fragment."""
    return _AFTER_PATH.sub("", link)


def route_of(link: str) -> str:
    """Give what `guide/`, `guide.html`, `guide/index.html` and `guide.md` have in common."""
    return _INDEX.sub("", _PAGE_ENDING.sub("", unquote(path_in(link)).rstrip("/")))


def loose_route_of(link: str) -> str:
    """Give what is also the same in any letter case, and for any type of image."""
    return _IMAGE_ENDING.sub(".image", route_of(link).lower())


def is_index(link: str) -> bool:
    """Whether it names the page of a folder."""
    path = path_in(link)
    return path.endswith("/") or _INDEX.search(_PAGE_ENDING.sub("", path)) is not None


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


def plain(text: str) -> str:
    """Give its letters and digits alone."""
    return "".join(words_of(text))


def numbers_in(name: str) -> str:
    """`release-15` is no typo of `release-16`, so only names with the same digits are compared."""
    return _NO_DIGIT.sub("", name)
