"""Starting a crawl: from the form, or as an earlier one was."""

from typing import Any

from fastapi import APIRouter, Request, Response

from spidey_project.base.errors import ExitCode, UsageError
from spidey_project.crawls.runs import series_of, stored_config
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import Crawl
from spidey_project.web import crawl_form
from spidey_project.web.crawl_form import CrawlForm
from spidey_project.web.history import crawls_by_series
from spidey_project.web.presets import CHECK, PRESETS
from spidey_project.web.rendering import Form, crawl_path, render, see_other
from spidey_project.web.scheduling import editable_watch, follow_edit
from spidey_project.web.service import Served, Service
from spidey_project.web.starter import readable_baseline, repeatable_options

router = APIRouter()


@router.get("/new")
def new_crawl(request: Request, service: Served, like: str = "") -> Response:
    """`like` is the crawl whose options fill the form."""
    earlier = service.crawl(like) if like else None
    config = SpideyConfig(**repeatable_options(earlier)) if earlier else CHECK.config
    return _form_page(request, service, CrawlForm.of(config), earlier)


@router.post("/new")
def start(request: Request, service: Served, fields: Form) -> Response:
    form_id, like, agreed = (fields.pop(name, "") for name in ("form_id", "like", "agreed"))
    earlier = service.crawl(like) if like else None
    form = CrawlForm.posted(fields)
    try:
        config = service.starter.config_of(form.options(repeatable_options(earlier) if earlier else None))
        series = series_of(config)
        if earlier and series not in (earlier.series, agreed) and _has_history(service, earlier):
            is_known = series in crawls_by_series(service)
            return _form_page(
                request, service, form, earlier, series=series, changed=_changed(earlier, config), known=is_known
            )
        if earlier:
            follow_edit(service, earlier, config)
        return _start(service, config, form_id)
    except UsageError as error:
        form.note_error(error)
        return _form_page(request, service, form, earlier)


@router.post("/crawls/{crawl_id}/again")
def again(crawl_id: str, service: Served, fields: Form) -> Response:
    config = service.starter.config_of(repeatable_options(service.crawl(crawl_id)))
    return _start(service, config, fields.get("form_id", ""))


def _start(service: Service, config: SpideyConfig, form_id: str) -> Response:
    runs = crawls_by_series(service).get(series_of(config))
    if runs:
        # Otherwise a visitor would prune a history that cron keeps, and find its accepted links newly broken.
        config = config.replace(keep=stored_config(runs[0]).keep, baseline=readable_baseline(runs[0]))
    return see_other(crawl_path(service.starter.start_once(config, form_id).id))


def _has_history(service: Service, crawl: Crawl) -> bool:
    runs = crawls_by_series(service).get(crawl.series, [])
    return any(run.complete and run.exit_code != ExitCode.FAILED for run in runs)


def _changed(earlier: Crawl, config: SpideyConfig) -> list[str]:
    """Give the labels of what makes `config` another series."""
    before, now = stored_config(earlier).result_shape(), config.result_shape()
    names = [name for name in before | now if before.get(name) != now.get(name)]
    return list(dict.fromkeys(crawl_form.LABELS.get(name, crawl_form.LABELS["preset"]) for name in names))


def _form_page(
    request: Request, service: Service, form: CrawlForm, earlier: Crawl | None, **new_series: Any
) -> Response:
    presets = [
        (preset, crawl_form.ticked_for(preset.config), crawl_form.hints_for(preset.config))
        for preset in PRESETS.values()
    ]
    return render(
        request,
        "form.html",
        422 if form.errors else 200,
        form=form,
        earlier=earlier,
        watch=earlier and editable_watch(service, earlier),
        new_series=new_series,
        presets=presets,
        hints=crawl_form.hints_for(form.preset.config),
        fields=crawl_form.FIELDS,
        boxes=crawl_form.BOXES,
    )
