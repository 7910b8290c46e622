"""The rules of a robots.txt that apply to one user agent (RFC 9309)."""

import re

from protego import Protego

_AGENT_LINE = re.compile(r"\s*user(?:-|\s*)agent[\s:]+([^#\s:][^#]*)", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://[^\s;)]*|(?<![^\s;(])[^\s;(@]*@[^\s;)]*")
# A name that comes first, follows "compatible;" or has a version.
_PRODUCT = re.compile(r"^[\w-]+|(?<=compatible;)\s*[\w-]+|(?<![\w-])[\w-]+(?=/)")
_BROWSER_PRODUCTS = re.compile(
    r"mozilla|applewebkit|khtml|gecko|trident|msie|version|mobile|build|safari"
    r"|(headless)?chrome|chromium|crios|firefox|fxios|edg(e|a|ios)?|opera|opr"
)
# Protego takes any group whose name begins a word of the user agent, so it is shown only these two names.
_US = "us"
_OTHERS = "others"


def product_token(user_agent: str) -> str:
    """Give the robot's name in lower case. A browser's string has none, and gives an empty one."""
    text = _ADDRESS.sub("", user_agent.lower()).strip("* \t")
    names = (name.strip() for name in _PRODUCT.findall(text))
    return next((name for name in names if not _BROWSER_PRODUCTS.fullmatch(name)), "")


class RobotsRules:
    """The groups that name the user agent's product token, or else those for `*`."""

    def __init__(self, text: str, user_agent: str) -> None:
        token = product_token(user_agent)
        self._parsed = Protego.parse("\n".join(_renamed(line, token) for line in text.splitlines()))
        self.crawl_delay = self._parsed.crawl_delay(_US) or 0

    def allows(self, url: str) -> bool:
        return self._parsed.can_fetch(url, _US)


def _renamed(line: str, token: str) -> str:
    match = _AGENT_LINE.match(line)
    if not match or match[1].strip() == "*":
        return line
    if token and product_token(match[1]) == token:
        return f"User-agent: {_US}"
    return f"User-agent: {_OTHERS}"
