"""The styles, the script and the icon."""

from importlib import resources

from fastapi import APIRouter, HTTPException, Response

router = APIRouter()

_FILES = {
    "style.css": ("spidey_project.reports", "text/css"),
    "web.css": ("spidey_project.web", "text/css"),
    "web.js": ("spidey_project.web", "text/javascript"),
    "icon.svg": ("spidey_project.web", "image/svg+xml"),
}


@router.get("/static/{name}")
def static(name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404)
    package, media_type = _FILES[name]
    content = (resources.files(package) / "templates" / name).read_bytes()
    return Response(content, media_type=media_type, headers={"Cache-Control": "max-age=600"})
