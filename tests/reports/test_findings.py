"""Each view's numbers, against counts worked by hand."""

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.reports.filling import SimulatedSet
from engine.audio.channels import Condition
from hasr.machines.deriving import start_deriving
from hasr.reports.findings.registry import VIEWS
from hasr.reports.results.filters import Filters
from hasr.reports.results.loading import load_results
from hasr.trials.building import create_subset
from hasr.trials.models import Judgement, Key, TrialSet
from tests.factories import make_judge, make_trial_set


def find(trial_set, slug, **filters):
    return VIEWS[slug].find(load_results(trial_set, Filters(**filters)))


def columns(finding, *headings):
    header = finding.table.header()
    return [tuple(row[header.index(heading)] for heading in headings) for row in finding.table.flat_rows()]


def add_listener(trial_set, scores, **fields):
    return make_judge(trial_set, scores, kind="listener", score_kind="ordinal", **fields)


def test_pools_panels_and_machines_stand_side_by_side(judged):
    assert columns(find(judged, "judges"), "Judge", "Misses", "of same", "False alarms", "of different") == [
        ("Crowd", 4, 9, 3, 9),
        ("Crowd: panel by vote", 1, 3, 1, 3),
        ("Crowd: panel by mean", 1, 3, 1, 3),
        ("GMM", 0, 3, 1, 3),
    ]


def test_a_listeners_interval_is_exact_when_no_speaker_repeats(judged):
    found = columns(find(judged, "listeners"), "Judge", "Error rate low", "Error rate high")
    assert [row[0] for row in found] == ["Ann", "Bo", "Cy"]
    assert found[2][1:] == pytest.approx(tuple(binomtest(3, 6).proportion_ci()))


def test_trials_are_ordered_by_difficulty(judged):
    assert columns(find(judged, "hardest"), "Trial", "Errors") == [
        ("pair2", 3),
        ("pair4", 1),
        ("pair3", 2),
        ("pair1", 1),
    ]


def test_those_who_answered_fewer_trials_are_not_ranked(judged):
    add_listener(judged, [1.5, -1.5, *[None] * 4], name="Di", attributes={"group": "Crowd"})
    assert columns(find(judged, "listeners"), "Judge", "Error rate")[-1] == ("Di", 0)
    make_judge(judged, [1, 1, *[None] * 4], name="Partial")
    assert "no ranking" in find(judged, "judges").notes[0]
    assert ("GMM", "Partial", 2) in columns(find(judged, "comparisons"), "Judge", "Against", "Shared trials")


def test_the_lead_claims_a_winner_only_when_the_trials_can_tell(db):
    trial_set = make_trial_set(20, audio=False)
    make_judge(trial_set, [1, -1] * 10, name="Good")
    make_judge(trial_set, [-1, 1] * 4 + [1, -1] * 6, name="Poor")
    sentence = find(trial_set, "lead").sentence
    assert sentence.startswith("Good did better than Poor on 20 shared trials: 0.0% errors against 40.0%")
    assert f"can tell them apart (p = {binomtest(0, 8).pvalue:.3f})" in sentence
    few = create_subset(trial_set, "Few", range(5, 15))
    assert "cannot tell them apart (p = 0.250)" in find(few, "lead").sentence


def test_real_listeners_take_over_from_simulated_ones_once_they_cover_the_trials(judged):
    judged.judges.filter(kind="listener").update(simulated=True)
    add_listener(judged, [1.5, *[None] * 5], name="Di")
    assert all("simulated" in text for text in (find(judged, "lead").sentence, *find(judged, "trials").notes))
    add_listener(judged, [None, 1.5, 1.5, *[None] * 3], name="Ed")
    assert "3 shared trials" in find(judged, "lead").sentence
    assert find(judged, "trials").notes[0] == "Counts the answers of Listeners. Leaves out Crowd (simulated)."


def test_an_unblinded_listener_stands_before_a_simulated_panel(judged):
    judged.judges.filter(kind="listener").update(simulated=True, attributes={"study": "Panel"})
    add_listener(judged, [1.5] * 6, name="Di", unblinded=True)
    assert "Di (unblinded)" in find(judged, "lead").sentence
    assert find(judged, "trials").notes[0] == (
        "Counts the answers of Di (unblinded). Leaves out Panel (simulated)."
    )


def test_hindsight_is_marked_and_evens_the_two_errors(db):
    trial_set = make_trial_set(6, audio=False)
    add_listener(trial_set, [1.5] * 6, name="Ann")
    make_judge(trial_set, [6, 1, 5, 2, 3, 4], name="GMM")
    assert columns(find(trial_set, "beside-machines"), "Judge", "Misses", "False alarms")[1:] == [
        ("GMM", 0, 3),
        ("GMM (hindsight)", 1, 1),
    ]


def test_the_small_set_stands_beside_the_large(judged):
    create_subset(judged, "First three", range(3))
    assert columns(find(judged, "subsets"), "Judge", "Set", "Misses", "False alarms")[:2] == [
        ("Crowd", "First three", 3, 1),
        ("Crowd", "Test set", 4, 3),
    ]


def test_breakdowns_count_trials_and_judges(judged):
    by_sex = columns(find(judged, "breakdown"), "Value", "Judge", "Trials", "Misses", "False alarms")
    assert by_sex == [
        ("f", "Crowd", 4, 1, 1),
        ("f", "GMM", 4, 0, 1),
        ("m", "Crowd", 2, 3, 2),
        ("m", "GMM", 2, 0, 0),
    ]
    by_language = find(judged, "breakdown", by="judge:native language")
    assert columns(by_language, "Value", "Judges", "Misses")[:2] == [("English", 2, 2), ("Polish", 1, 2)]


def test_only_likelihood_ratios_get_a_cllr(judged):
    crowd, *_, machine = columns(find(judged, "scores"), "Cllr", "EER")
    losses = np.log2(1 + np.exp([-5, -3, -1, -4, -2, 0.5]))
    assert np.isnan(crowd[0]) and machine == pytest.approx((losses.mean(), 0))


def test_one_class_leaves_measures_undefined(judged):
    Key.objects.create(trial_set=judged, version=2, packed_answers=bytes(6))
    assert "undefined" in find(judged, "scores").sentence and "undefined" in find(judged, "det").sentence
    assert np.isnan(columns(find(judged, "detection"), "Miss rate", "d′")).all()


def test_accuracy_by_confidence(judged):
    found = [row[1:] for row in columns(find(judged, "confidence"), "Judge", "Level", "Answers", "Correct")]
    assert found[:5] == [("1", 4, 0.25), ("2", 4, 0.5), ("3", 6, 4 / 6), ("4", 2, 1), ("5", 2, 1)]


def test_where_people_and_the_machine_differ(judged):
    assert columns(find(judged, "disagreements"), "Trial", "Right") == [
        ("pair2", "GMM"),
        ("pair5", "Crowd"),
        ("pair3", "GMM"),
    ]
    shares = columns(find(judged, "overlap"), "Only people right", "Only machine right")
    assert shares == [pytest.approx((3 / 18, 7 / 18))]
    referred = columns(find(judged, "referral"), "Referred", "Errors")
    assert [referred[0], referred[-1]] == [pytest.approx((0, 1 / 6)), pytest.approx((1, 7 / 18))]


def test_advice_that_fixed_and_spoiled_answers(judged):
    ann, machine = judged.judges.get(name="Ann"), judged.judges.get(name="GMM")
    add_listener(judged, [4.5, -3.5, 1.5, -1.5, 2.5, 0.5], name="Ann", unaided=ann, adviser=machine)
    assert columns(find(judged, "advice"), "Answers", "Fixed", "Spoiled") == [(6, 2, 1)]
    assert columns(find(judged, "trials"), "Errors", "Correct")[0] == (3, 0)  # Ann is counted once


def test_a_team_counts_on_a_trial_only_if_its_members_do_not(judged):
    judged.judges.filter(name="Ann").update(attributes={"site": "York"})
    for site in ("York", "Kiel"):
        make_judge(judged, [-1] * 6, kind="team", name=site, attributes={"site": site})
    assert columns(find(judged, "trials"), "Errors", "Correct", "Counted")[0] == (4, 0, "Crowd, Ann and Kiel")


def test_fusion_gains_from_independent_judges_and_not_from_noise(db):
    simulated = SimulatedSet(300)
    one, two = (str(simulated.add_machine(name, 2).pk) for name in ("one", "two"))
    first, second, fused = columns(find(simulated.trial_set, "fusion", fused=(one, two)), "Cllr")
    assert fused[0] < 0.8 * min(first + second)
    random = np.random.default_rng(0)
    noise = tuple(
        str(make_judge(simulated.trial_set, random.normal(size=300).tolist()).pk) for _ in range(10)
    )
    assert columns(find(simulated.trial_set, "fusion", fused=noise), "Cllr")[-1][0] > 1  # fitted, it is less


def test_degraded_trials_are_paired_with_their_originals(db, run_jobs):
    start_deriving(make_trial_set(6), "Noisy", [Condition(room=0.5)])
    run_jobs()
    derived = TrialSet.objects.get(name="Noisy")
    make_judge(derived, [1, -1] * 3 + [-1, -1] * 3, name="GMM")
    Judgement.objects.filter(trial__position=0).update(said_same=None, score=None)
    finding = find(derived, "degradation")
    assert columns(finding, "Condition", "Error rate") == [("original", 0), (str(Condition(room=0.5)), 0.5)]
    assert columns(finding, "Change from the original")[1] == pytest.approx((2 / 5,))
    assert "errors go from 0.0% to 40.0% (p = 0.500)" in finding.sentence


def test_a_groups_only_listener_keeps_the_groups_name(judged):
    add_listener(judged, [1.5] * 6, name="Di", attributes={"group": "Experts"})
    assert ("Experts: Di",) in columns(find(judged, "judges"), "Judge")


def test_one_level_of_confidence_is_not_compared_with_itself(judged):
    steady = add_listener(judged, [1.5, -1.5] * 3, name="Di")
    sentence = find(judged, "confidence", shown=(str(steady.pk),)).sentence
    assert sentence == "Di: 100.0% correct, with every answer at one level."


def test_the_agreement_grid_does_not_set_listeners_against_their_own_panel(judged):
    assert find(judged, "pairs").sentence.startswith("6 pairs of judges")
