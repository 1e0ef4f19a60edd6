"""What a results token can read. Each route takes the filters of the report pages."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import wraps
from typing import Any, Literal

import numpy as np
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from engine.errors import InputError
from engine.evaluation.summary import finite
from hasr.reports.api import records
from hasr.reports.api.tokens import ResultsToken, token_of
from hasr.reports.findings.registry import VIEWS
from hasr.reports.judgements import judgement_header, judgement_rows
from hasr.reports.opening import leaving_room
from hasr.reports.protocol.material import load_material
from hasr.reports.protocol.report import Protocol, describe_protocol
from hasr.reports.results.filters import Filters
from hasr.reports.results.loading import Results, load_results
from hasr.trials.models import Exposure, TrialSet

MOST_ROWS = 10_000


def _in_turn(route: Callable[..., Any]) -> Callable[..., Any]:
    """Scripts share the report pages' threads, and get their refusal as JSON."""

    @wraps(route)
    def admitted(request: HttpRequest, **values: Any) -> Any:
        reply = leaving_room(route)(request, **values)
        if not isinstance(reply, HttpResponse):
            return reply
        detail = {"detail": "The server is busy with other reports. Try again."}
        return JsonResponse(detail, status=reply.status_code, headers={"Retry-After": reply["Retry-After"]})

    return admitted


router = Router(auth=ResultsToken(), tags=["Results"])
router.add_decorator(_in_turn)


class Scope(Schema):
    """It describes and checks the query string, which `Filters` reads."""

    subset: int | None = Field(None, description="Only the trials of this nested set")
    condition: list[str] = Field([], description="Only trials with this attribute, as sex==f")
    group: list[str] = Field([], description="Only judges with this attribute, as group==Experts")
    excluded: Literal["hidden", "shown"] = Field("hidden", description="Whether excluded judges count")
    threshold: Literal["own", "equal"] = Field("own", description="“equal” puts machines at equal counts")


class Analysis(Scope):
    judge: list[str] = Field([], max_length=1000, description="The keys or ids of the judges to measure")
    fuse: list[str] = Field([], max_length=20, description="The keys or ids of judges to fuse into one more")
    by: str = Field("", description="For the breakdown, as trial:sex or judge:group")
    cmiss: float | None = Field(None, description="With cfa and ptar, adds the cost named “own”")
    cfa: float | None = None
    ptar: float | None = None


class Window(Schema):
    offset: int = Field(0, ge=0, le=10**12, description="Rows to skip")
    limit: int = Field(
        1000, ge=1, le=MOST_ROWS, description=f"Rows to give: 1,000 by default, {MOST_ROWS:,} at most"
    )

    @property
    def rows(self) -> slice:
        return slice(self.offset, self.offset + self.limit)


class SetRecord(Schema):
    id: int
    name: str
    parent_id: int | None = Field(description="Of a nested set")
    size: int
    has_audio: bool
    provenance: dict[str, Any] = Field(description="How the trials were chosen")
    created: datetime


class Overview(Schema):
    set: SetRecord
    key_version: int | None
    trials: int
    judgements: int
    conditions: dict[str, list[str]] = Field(description="What the condition filter can take")
    groups: dict[str, list[str]] = Field(description="What the group filter can take")
    findings: dict[str, str] = Field(description="Each finding's name and title")


class TrialPage(Schema):
    count: int = Field(description="Of all pages")
    items: list[records.TrialRecord]


class Rows(Schema):
    count: int = Field(description="Of all pages")
    items: list[dict[str, Any]] = Field(description="Keyed by the CSV's headings. Undefined is null")


class FindingRecord(Rows):
    title: str
    sentence: str
    notes: list[str]


@router.get("/sets", response=list[SetRecord], summary="Every trial set")
def sets(request: HttpRequest) -> list[TrialSet]:
    return list(TrialSet.objects.order_by("pk"))


@router.get("/sets/{int:id}", response=Overview, summary="One set, and what it can be filtered by")
def overview(request: HttpRequest, id: int, scope: Query[Scope]) -> dict[str, object]:
    results = _results(request, id)
    return {
        "set": results.subset or results.trial_set,
        "key_version": results.key and results.key.version,
        "trials": len(results.trials),
        "judgements": len(results.answers),
        "conditions": {name: values.present() for name, values in results.trials.attributes.items()},
        "groups": {name: values.present() for name, values in results.judge_attributes.items()},
        "findings": {slug: view.title for slug, view in VIEWS.items()},
    }


@router.get("/sets/{int:id}/measures", response=list[records.Measured], summary="Every measure")
def measures(request: HttpRequest, id: int, analysis: Query[Analysis]) -> list[records.Measured]:
    """For each group, panel, team and machine, or for the judges named, as the metrics command gives them."""
    results = _results(request, id).keyed
    if absent := set(analysis.judge) - {party.key for party in results.shown}:
        raise InputError(f"No judge “{min(absent)}” answered a trial that the key scores.")
    return [records.measured(party, results) for party in results.shown]


@router.get("/sets/{int:id}/findings/{name}", response=FindingRecord, summary="One view of the report")
def finding(
    request: HttpRequest, id: int, name: str, analysis: Query[Analysis], window: Query[Window]
) -> dict[str, object]:
    """Its sentence and its table. Try lead, comparisons, hardest, panels or referral."""
    if name not in VIEWS:
        raise InputError(f"There is no finding “{name}”. Choose from {', '.join(VIEWS)}.")
    found = VIEWS[name].find(_results(request, id))
    table, items = found.table, []
    if table:
        page = table.of(table.rows(window.rows))
        items = _keyed(page.header(), page.flat_rows())
    about = {"title": VIEWS[name].title, "sentence": found.sentence, "notes": found.notes}
    return {**about, "count": table.size if table else 0, "items": items}


@router.get("/sets/{int:id}/judges", response=list[records.JudgeRecord], summary="Judges")
def judges(request: HttpRequest, id: int, scope: Query[Scope]) -> list[records.JudgeRecord]:
    return records.judge_records(_results(request, id))


@router.get("/sets/{int:id}/trials", response=TrialPage, summary="Trials and their key")
def trials(request: HttpRequest, id: int, scope: Query[Scope], window: Query[Window]) -> dict[str, object]:
    results = _results(request, id)
    items = records.trial_records(results, window.rows.start, window.rows.stop)
    return {"count": len(results.trials), "items": list(items)}


@router.get("/sets/{int:id}/judgements", response=Rows, summary="Judgements")
def judgements(
    request: HttpRequest, id: int, scope: Query[Scope], window: Query[Window]
) -> dict[str, object]:
    """By judge, then trial."""
    results = _results(request, id)
    rows = judgement_rows(replace(results, answers=results.answers[window.rows]))
    return {"count": len(results.answers), "items": _keyed(judgement_header(results), rows)}


@router.get("/sets/{int:id}/protocol", response=Protocol, summary="The protocol report")
def protocol(request: HttpRequest, id: int, scope: Query[Scope]) -> Protocol:
    return describe_protocol(load_material(_results(request, id)))


def _results(request: HttpRequest, pk: int) -> Results:
    trial_set = get_object_or_404(TrialSet, pk=pk)
    Exposure.note(trial_set, token_of(request).owner_id, "read its results through the API")
    return load_results(trial_set, Filters.from_query(request.GET))


def _keyed(header: list[str], rows: Iterable[Sequence[object]]) -> list[dict[str, object]]:
    return [dict(zip(header, map(_plain, row), strict=True)) for row in rows]


def _plain(value: object) -> object:
    if isinstance(value, float):
        return finite(value)
    return value.item() if isinstance(value, np.generic) else value
