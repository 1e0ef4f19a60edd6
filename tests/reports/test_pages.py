import csv
import io
import re
import threading
import weakref
from xml.etree import ElementTree

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from hasr.reports import opening, pages
from hasr.reports.findings.registry import VIEWS
from hasr.reports.results.loading import load_results
from hasr.trials.models import Exposure, Judge, Judgement, Key
from tests.factories import make_judge, make_trial_set


def text(client, url, status=200, **headers):
    response = client.get(url, headers=headers)
    assert response.status_code == status, url
    return response.getvalue().decode("utf-8-sig")


def rows(client, url):
    return list(csv.DictReader(io.StringIO(text(client, url))))


def test_the_dashboard_leads_with_the_answer_and_shows_caveats_and_descriptions(researcher_client, judged):
    page = text(researcher_client, f"/reports/{judged.pk}/")
    assert "GMM was ahead of the average listener of “Crowd” on 6 shared trials" in page
    assert "16.7% errors against 38.9%" in page and "cannot tell them apart" in page
    assert "Calibrated on read speech." in page and "50 LFCC" in page
    assert page.count("<svg") == 3 and "style=" not in page and "<style" not in page
    assert Exposure.objects.get().user.username == "researcher"


def test_every_bar_leads_to_a_page(researcher_client, judged):
    page = text(researcher_client, f"/reports/{judged.pk}/")
    targets = set(re.findall(r'<a href="([^"]+)" tabindex="-1">', page))
    assert len(targets) == 6 + 4 + 3  # trials, judges, and the pool with its two panels
    for target in targets:
        assert "Crowd" in text(researcher_client, target) or "GMM" in text(researcher_client, target)


def test_a_trials_page_has_its_audio_and_every_judgement(researcher_client):
    trial_set = make_trial_set(2)
    make_judge(trial_set, [-1.5, 1], kind="listener", name="Ann", unblinded=True)
    make_judge(trial_set, [1, 1], name="GMM").judgements.update(said_same=None, score=None, cause="silence")
    page = text(researcher_client, f"/reports/{trial_set.pk}/trials/{trial_set.trials()[0].pk}/")
    assert all(word in page for word in ("same speaker", "<td>miss</td>", "unblinded", "silence"))
    sounds = [researcher_client.get(url) for url in re.findall(r'<audio[^>]* src="([^"]+)"', page)]
    assert [sound.getvalue()[:4] for sound in sounds] == [b"RIFF"] * 2


@pytest.mark.parametrize(("format", "opening"), [("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG")])
def test_a_view_downloads_as_a_figure(researcher_client, judged, format, opening):
    response = researcher_client.get(f"/reports/{judged.pk}/views/judges.{format}")
    assert response.getvalue().startswith(opening)
    assert response["Content-Disposition"] == f'attachment; filename="test-set-judges.{format}"'


def test_the_csv_holds_every_judgement(researcher_client, judged):
    machine, first = judged.judges.get(name="GMM"), judged.trials()[0]
    Judgement.objects.create(judge=machine, trial=first, repeat=1, cause="too little speech")
    found = rows(researcher_client, f"/reports/{judged.pk}/judgements.csv")
    assert len(found) == 25
    columns = (
        "judge",
        "trial",
        "enrol",
        "test",
        "answer",
        "decision",
        "score",
        "outcome",
        "cause",
        "trial: sex",
    )
    assert [tuple(found[i][column] for column in columns) for i in (2, 3, 19)] == [
        ("Ann", "pair2", "enrol2", "probe2", "same", "different", "-0.5", "miss", "", "m"),
        ("Ann", "pair3", "enrol3", "probe3", "different", "same", "1.5", "false alarm", "", "m"),
        ("GMM", "pair0", "enrol0", "probe0", "same", "", "", "no decision", "too little speech", "f"),
    ]


def test_excluded_judges_are_left_out_until_asked_for(researcher_client, judged):
    judged.judges.filter(name="Cy").update(excluded_because="too fast")
    url = f"/reports/{judged.pk}/judgements.csv"
    assert {row["judge"] for row in rows(researcher_client, url)} == {"Ann", "Bo", "GMM"}
    assert {
        row["marks"] for row in rows(researcher_client, url + "?excluded=shown") if row["judge"] == "Cy"
    } == {"excluded"}
    assert "1 excluded judge is left out" in text(researcher_client, f"/reports/{judged.pk}/")


def test_marks_follow_judges_into_every_figure_and_table(researcher_client, judged):
    judged.judges.filter(kind="listener").update(simulated=True)
    judged.judges.filter(kind="machine").update(chose_trials=True)
    checked = 0
    for slug in VIEWS:
        for format in ("svg", "csv"):
            response = researcher_client.get(f"/reports/{judged.pk}/views/{slug}.{format}")
            if response.status_code == 200:
                content, checked = response.getvalue().decode(), checked + 1
                assert "simulated" in content, (slug, format)
                assert format == "csv" or ("GMM" in content) == ("on read speech" in content), slug
                assert "GMM" not in content or "chose the trials" in content, (
                    slug,
                    format,
                )
    assert checked == 2 * (len(VIEWS) - 4)  # there is no subset, condition, timing or advice here


def test_names_stay_text(researcher_client, judged):
    name = '=1+$x^{$ <b>"&\x01'
    judged.judges.filter(name="GMM").update(name=name)
    page = text(researcher_client, f"/reports/{judged.pk}/")
    assert '<b>"&' not in page and "&lt;b&gt;" in page
    figure = ElementTree.fromstring(text(researcher_client, f"/reports/{judged.pk}/views/judges.svg"))
    assert name[:-1] in "".join(figure.itertext())
    assert "'" + name in [
        row["Judge"] for row in rows(researcher_client, f"/reports/{judged.pk}/views/judges.csv")
    ]


def test_without_a_key_nothing_is_right_or_wrong(researcher_client, judged):
    Key.objects.all().delete()
    page = text(researcher_client, f"/reports/{judged.pk}/")
    assert "nobody can be called right or wrong" in page and page.count("<svg") == 2
    by_trial = {
        row["Trial"]: row["Said same"]
        for row in rows(researcher_client, f"/reports/{judged.pk}/views/trials.csv")
    }
    assert by_trial == {"pair0": "3", "pair1": "1", "pair2": "0", "pair3": "2", "pair4": "2", "pair5": "0"}
    assert "needs a key" in text(researcher_client, f"/reports/{judged.pk}/views/det.svg", 404)
    assert "Ann" in text(
        researcher_client, f"/reports/{judged.pk}/judges/{Judge.objects.get(name='Ann').pk}/"
    )
    assert not Exposure.objects.exists()


def test_empty_pages_say_what_to_do(admin_client):
    assert "Upload a trial set" in text(admin_client, "/reports/")
    trial_set = make_trial_set(2, audio=False)
    assert "no audio" in text(admin_client, "/reports/")
    assert "Open a study" in text(admin_client, f"/reports/{trial_set.pk}/")
    assert rows(admin_client, f"/reports/{trial_set.pk}/judgements.csv") == []


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("subset=99999", "no such subset"),
        ("condition=sex", "attribute==value"),
        ("group=age==3", "“age”"),
        ("cmiss=1", "three numbers"),
        ("cmiss=1&cfa=1&ptar=nan", "prior between 0 and 1"),
    ],
)
def test_a_bad_filter_is_explained(researcher_client, judged, query, cause):
    assert cause in text(researcher_client, f"/reports/{judged.pk}/measures/?{query}", 400)


def test_a_large_set_shows_its_frame_first(researcher_client, judged, monkeypatch):
    monkeypatch.setattr(opening, "LARGE_SET", 5)
    assert "Reading 6 trials" in text(researcher_client, f"/reports/{judged.pk}/")
    assert "cannot tell" in text(researcher_client, f"/reports/{judged.pk}/", HX_Request="true")


def test_queries_do_not_grow_with_rows(researcher_client):
    counts = []
    for size in (4, 12):
        trial_set = make_trial_set(size, audio=False)
        for kind in ["listener", "machine"] * (size // 2):
            make_judge(trial_set, [1.5] * size, kind=kind)
        with CaptureQueriesContext(connection) as queries:
            for page in ("", "judgements.csv", f"trials/{trial_set.trials()[0].pk}/"):
                text(researcher_client, f"/reports/{trial_set.pk}/{page}")
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_only_staff_see_reports(client, judged):
    for page in ("", "judgements.csv", "views/trials.svg", f"trials/{judged.trials()[0].pk}/"):
        assert client.get(f"/reports/{judged.pk}/{page}").status_code == 302


def test_reports_leave_threads_free_for_answers(researcher_client, judged, monkeypatch):
    monkeypatch.setattr(opening, "_places", places := threading.BoundedSemaphore(1))
    url = f"/reports/{judged.pk}/views/judges.csv"
    with places:
        refused = researcher_client.get(url)
    assert (refused.status_code, refused["Retry-After"]) == (429, "1")
    text(researcher_client, f"/reports/{judged.pk}/views/unknown.csv", 404)
    assert "GMM" in text(researcher_client, url)  # a failure gave its place back


@pytest.mark.parametrize("page", ["", "views/hardest.csv", "judgements.csv", "trials/{}/"])
def test_whoever_sees_the_key_is_noted(admin_client, judged, page):
    text(admin_client, "/reports/")
    assert not Exposure.objects.exists()
    text(admin_client, f"/reports/{judged.pk}/{page.format(judged.trials()[0].pk)}")
    assert Exposure.objects.get().trial_set == judged


def test_a_long_table_comes_in_pages_that_keep_the_filters(researcher_client, judged, monkeypatch):
    monkeypatch.setattr(pages, "ROWS_A_PAGE", 3)
    url = f"/reports/{judged.pk}/views/trials/?condition=sex%3D%3Df"
    assert "fragment&amp;page=2" in text(researcher_client, f"{url}&page=2")
    last = text(researcher_client, f"{url}&fragment&page=2")
    assert last.count("<tr>") == 1 + 1 and 'href="?condition=sex%3D%3Df&amp;page=1"' in last


def test_results_are_freed_without_the_garbage_collector(judged):
    results = load_results(judged)
    VIEWS["trials"].find(results)
    remains = weakref.ref(results)
    del results
    assert remains() is None
