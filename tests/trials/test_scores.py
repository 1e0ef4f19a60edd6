import numpy as np
import pytest
from llreval.quick_eval import tarnon_2_eer_cllr_mincllr

from hasr.accounts.models import Change
from hasr.cli import main
from hasr.trials.models import Judge, Judgement, TrialSet
from tests.factories import make_trial_set
from tests.shared import SHARED, needs_shared

LISTENERS = SHARED / "reference" / "listeners"


def table(header, cells, positions=None):
    rows = zip(positions or range(len(cells)), cells, strict=True)
    return f"enrol,test,{header}\n" + "".join(f"enrol{i},probe{i},{cell}\n" for i, cell in rows)


def stored(*fields):
    return list(Judgement.objects.order_by("judge", "trial").values_list(*fields))


def test_scores_are_joined_by_id_and_strays_are_named(visitor):
    trial_set = make_trial_set(audio=False)
    scores = table("llr", [-2.2, 1.1, 3.3, ""], [3, 0, 9, 1])
    visitor.upload({"ours.csv": scores}, f"/sets/{trial_set.pk}/scores/").submit()
    assert visitor.doubts == {"unknown": [4], "missing": [None]} and not Judge.objects.exists()
    visitor.submit(accept=["unknown", "missing"])
    assert stored("trial__position", "said_same", "score") == [
        (0, True, 1.1),
        (1, None, None),
        (3, False, -2.2),
    ]
    assert list(Judge.objects.values_list("name", "kind", "score_kind")) == [("ours", "machine", "llr")]


def test_reversed_scores_are_caught_and_can_be_turned_round(visitor):
    trial_set = make_trial_set(12, audio=False)
    distances = table("score", [i % 2 + i / 100 for i in range(12)])
    visitor.upload({"distances.csv": distances}, f"/sets/{trial_set.pk}/scores/").submit()
    assert list(visitor.doubts) == ["reversed"] and not Judge.objects.exists()
    visitor.submit(reverse="on", threshold="0.5").submit()
    assert stored("said_same", "score")[2:4] == [(True, -0.02), (False, -1.03)]


def test_listeners_names_do_not_reach_the_reports(visitor):
    trial_set = make_trial_set(2, audio=False)
    answers = table("decision,judge,site", ["same,Ann Lee,Leeds", "same,Bo Ek,Lund"], [0, 0])
    visitor.upload({"old.csv": answers}, f"/sets/{trial_set.pk}/scores/").submit()
    judges = [(judge.name, judge.kind, judge.attributes["site"]) for judge in Judge.objects.order_by("pk")]
    assert judges == [("Listener 1", "listener", "Leeds"), ("Listener 2", "listener", "Lund")]


def test_a_key_can_come_later_and_be_reissued(visitor):
    trial_set = make_trial_set(2, audio=False, key=False)
    for answers in (["same", "different"], ["not scored", "different"]):
        visitor.upload({"key.csv": table("answer", answers)}, f"/sets/{trial_set.pk}/key/").submit()
    assert [key.answers.tolist() for key in trial_set.keys.order_by("version")] == [[1, 0], [-1, 0]]
    assert [change.by for change in Change.objects.all()] == ["admin", "admin"]


def test_a_key_against_the_speaker_labels_is_in_doubt(visitor):
    trial_set = make_trial_set(2, audio=False)
    visitor.upload({"key.csv": table("answer", ["same", "same"])}, f"/sets/{trial_set.pk}/key/").submit()
    assert visitor.doubts == {"contradictions": [3]} and trial_set.keys.count() == 1


@needs_shared
@pytest.mark.parametrize("by_command", [False, True])
@pytest.mark.parametrize(
    ("file", "options", "errors", "figures"),
    [
        ("vandijk2013_sre10_listeners.csv", "", (210, 640, 134, 640), {0: 0.264808, 2: 0.795699}),
        ("vcc2020_natural_pairs.csv", "--keep state=Valid --same 3 4", (43, 905, 149, 1810), {0: 0.073661}),
    ],
)
def test_published_listening_tests_give_their_figures(visitor, by_command, file, options, errors, figures):
    if by_command:
        main(["import", "scores", str(LISTENERS / file), *options.split()])
    else:
        visitor.upload({file: (LISTENERS / file).read_bytes()}, "/sets/scores/")
        if options:
            rows = visitor.page.context["form"].fields["rows"].choices
            valid = [value for value, label in rows if label.startswith("state is Valid ")]
            visitor.submit(rows=valid, same=["3", "4"])
        visitor.submit()
    trial_set = TrialSet.objects.get(has_audio=False)
    position, said, score = map(np.array, zip(*stored("trial__position", "said_same", "score"), strict=True))
    same = trial_set.current_key().answers[position] == 1
    assert ((~said[same]).sum(), same.sum(), said[~same].sum(), (~same).sum()) == errors
    measured = tarnon_2_eer_cllr_mincllr(score[same], score[~same])
    assert {place: measured[place] for place in figures} == pytest.approx(figures, abs=1e-6)
    assert set(trial_set.judges.values_list("kind", flat=True)) == {"listener"}
