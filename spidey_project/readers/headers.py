"""The links that arrive in a response's headers."""

import re

from spidey_project.base.net.responses import Headers
from spidey_project.readers import roles
from spidey_project.readers.documents import Document, Part, Reference
from spidey_project.readers.hrefs import resolved
from spidey_project.readers.links import is_soon, refresh_href

# RFC 8288: a URL in angle brackets, and parameters that may quote a comma.
_LINK = re.compile(r'<([^<>]*+)>((?:"[^"]*+"|[^,"<])*+)')
_RELATIONS = re.compile(r';\s*rel\s*=\s*(?:"([^"]*)"|([^\s;]*))', re.IGNORECASE)


def add_header_links(document: Document, url: str, headers: Headers, parts: Part) -> None:
    for href, parameters in _LINK.findall(headers.get("link", "")):
        match = _RELATIONS.search(parameters)
        relations = set((match[1] or match[2] or "").lower().split()) if match else set()
        if not roles.has_visited_relation(relations):
            continue
        references = resolved([Reference(href, "the Link header", None)], url)
        document.add_references(references, parts, are_assets=roles.has_asset_relation(relations))
    refresh = headers.get("refresh", "")
    href = refresh_href(refresh)
    if href:
        references = resolved([Reference(href, "the Refresh header", None)], url)
        document.add_references(references, parts)
        if references and references[0].valid:
            document.refresh_to = references[0].url
            if is_soon(refresh):
                document.forwards_to = references[0].url
