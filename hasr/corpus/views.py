from django.core.paginator import Paginator
from django.db.models import Count, F, Q, Sum
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from hasr.accounts.access import researchers_too, signed_in_user
from hasr.attachments import csv_attachment
from hasr.corpus.models import Collection, Recording
from hasr.corpus.playback import audio_response

PAGE_SIZE = 50
LABELS = {"name": "Recording", "speaker": "Speaker", "sex": "Sex", "session": "Session", "source": "Source"}
MEASURES = {
    "seconds": "Duration (s)",
    "speech_seconds": "Net speech (s)",
    "bandwidth_hz": "Bandwidth (Hz)",
    "snr_db": "SNR (dB)",
    "clipped_share": "Clipping (%)",
}
_TOTALS = {
    "count": Count("pk"),
    "hours": Sum("seconds") / 3600,
    "speakers": Count("speaker", filter=~Q(speaker=""), distinct=True),
}


def collections(request: HttpRequest) -> HttpResponse:
    found = Collection.objects.filter(has_audio=True).order_by("-pk")
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    totals = Recording.objects.filter(collection__in=list(page)).values("collection").annotate(**_TOTALS)
    by_collection = {each["collection"]: each for each in totals}
    rows = [(each, by_collection.get(each.pk)) for each in page]
    return render(request, "corpus/collections.html", {"page": page, "rows": rows})


def collection(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Collection, pk=pk, has_audio=True)
    search, order = request.GET.get("q", "").replace("\0", ""), request.GET.get("order", "")
    recordings = shown.recordings.all()
    for word in search.split()[:10]:
        if word.lower() in ("f", "m"):
            recordings = recordings.filter(sex=word.lower())
        else:
            fields = ("name", "speaker", "session", "source", "attributes")
            recordings = recordings.filter(
                Q.create([(f"{field}__icontains", word) for field in fields], Q.OR)
            )
    if order.removeprefix("-") not in LABELS | MEASURES:
        order = "name"
    column = F(order.removeprefix("-"))
    sort = column.desc(nulls_last=True) if order.startswith("-") else column.asc()
    context = {
        "collection": shown,
        "totals": shown.recordings.aggregate(**_TOTALS),
        "page": Paginator(recordings.order_by(sort, "name"), PAGE_SIZE).get_page(request.GET.get("page")),
        "headings": [
            (label, f"-{field}" if order == field else field, field in MEASURES)
            for field, label in (LABELS | MEASURES).items()
        ],
        "search": search,
    }
    return render(request, "corpus/collection.html", context)


def recordings_table(request: HttpRequest, pk: int) -> HttpResponse:
    recordings = get_object_or_404(Collection, pk=pk).recordings.order_by("name")
    fields = [*LABELS, "date", "start", "end", *MEASURES]
    header = ["recording", *fields[1:], "sha256"]
    return csv_attachment(f"collection-{pk}.csv", header, recordings.values_list(*fields, "audio_id"))


@researchers_too
def audio(request: HttpRequest, pk: int) -> HttpResponseBase:
    recordings = Recording.objects.exclude(audio=None).filter(collection__ready=True)
    recording = get_object_or_404(recordings, pk=pk)
    if not (
        signed_in_user(request).is_admin or recording.tested_in.exists() or recording.enrolments.exists()
    ):
        raise Http404  # researchers hear trials, and not the rest of a corpus
    return audio_response(request, [recording])
