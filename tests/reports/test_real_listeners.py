"""Published listening tests, uploaded as a user would, give their known figures."""

import pytest

from hasr.trials.models import TrialSet
from tests.reports.test_pages import rows, text
from tests.shared import SHARED, needs_shared
from tests.trials.browsing import Visitor

pytestmark = needs_shared


@pytest.fixture
def report_of(admin_client, run_jobs):
    def upload(name, keep="", **choices):
        files = {name: (SHARED / "reference/listeners" / name).read_bytes()}
        visitor = Visitor(admin_client, run_jobs).upload(files, "/sets/scores/")
        if keep:
            offered = visitor.page.context["form"].fields["rows"].choices
            visitor.submit("read", rows=[value for value, label in offered if keep in label], **choices)
        visitor.submit()
        return f"/reports/{TrialSet.objects.get().pk}/"

    return upload


def test_van_dijk(admin_client, report_of):
    url = report_of("vandijk2013_sre10_listeners.csv")
    assert "missed 210 of 640 and gave 134 false alarms in 640" in text(admin_client, url)
    (pooled,) = rows(admin_client, f"{url}views/scores.csv")
    assert [float(pooled["EER"]), float(pooled["minCllr"])] == pytest.approx([0.264808, 0.795699], abs=1e-6)
    one_map = rows(admin_client, f"{url}views/calibration.csv")[0]
    assert float(one_map["Cllr"]) == pytest.approx(0.804, abs=0.01)  # the folds are drawn at random


def test_voice_conversion_challenge(admin_client, report_of):
    url = report_of("vcc2020_natural_pairs.csv", keep="state is Valid", same=["3", "4"])
    assert "missed 43 of 905 and gave 149 false alarms in 1,810" in text(admin_client, url)
    assert float(rows(admin_client, f"{url}views/scores.csv")[0]["EER"]) == pytest.approx(0.073661, abs=1e-6)
