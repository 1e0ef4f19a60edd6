import pytest

from tests.trials.browsing import Visitor


@pytest.fixture
def visitor(admin_client, run_jobs):
    return Visitor(admin_client, run_jobs)
