import pytest

from tests.factories import make_judge, make_trial_set


@pytest.fixture
def judged(db):
    """Trials 0, 2 and 4 are same-speaker. The counts in the tests are worked by hand from these scores."""
    trial_set = make_trial_set(6, audio=False)
    for name, scores in {
        "Ann": [4.5, -3.5, -0.5, 1.5, 2.5, -1.5],
        "Bo": [3.5, -2.5, -1.5, -0.5, -0.5, -2.5],
        "Cy": [2.5, 0.5, -2.5, 2.5, 1.5, -4.5],
    }.items():
        attributes = {"group": "Crowd", "native language": "Polish" if name == "Bo" else "English"}
        make_judge(trial_set, scores, kind="listener", score_kind="ordinal", name=name, attributes=attributes)
    make_judge(
        trial_set,
        [5, -4, 3, -2, 1, 0.5],
        name="GMM",
        caveat="Calibrated on read speech.",
        provenance={"Front end": "50 LFCC"},
    )
    return trial_set
