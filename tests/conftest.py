import os
import shutil

import pytest
from django.test import Client
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import sync_playwright

from benchmarks.services import Postgres, Redis, missing_services
from hasr.accounts.models import User
from hasr.jobs.attempt import Attempt
from hasr.jobs.models import Job

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None
)
hypothesis_settings.load_profile("seeded")

# Playwright keeps an event loop on the test's thread, which Django would take for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nNo test may skip in CI.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def signed_in(user):
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def admin_user(db):
    return User.objects.create(username="admin", role=User.Role.ADMIN)


@pytest.fixture
def researcher(db):
    return User.objects.create(username="researcher", role=User.Role.RESEARCHER)


@pytest.fixture
def admin_client(admin_user):
    return signed_in(admin_user)


@pytest.fixture
def researcher_client(researcher):
    return signed_in(researcher)


@pytest.fixture
def run_jobs(db):
    """Stands in for a worker: runs queued jobs until none is left, and gives the last one."""

    def run():
        job = None
        while queued := Job.objects.filter(state=Job.State.QUEUED).order_by("pk").first():
            Attempt.claim(queued.pk).run()
            job = Job.objects.get(pk=queued.pk)
        return job

    return run


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def new_page(browser):
    """Opens a page with cookies of its own. A script error or a blocked inline style fails the test."""
    contexts, faults = [], []

    def open_page(signed_in_as=None, **options):
        context = browser.new_context(**options)
        contexts.append(context)
        if signed_in_as:
            session = signed_in(signed_in_as).cookies["sessionid"].value
            context.add_cookies([{"name": "sessionid", "value": session, "domain": "localhost", "path": "/"}])
        context.on("weberror", lambda event: faults.append(str(event.error)))
        context.on(
            "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
        )
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="session")
def postgres():
    if missing := missing_services():
        pytest.skip(f"not installed: {', '.join(missing)}")
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_stack(postgres):
    """The environment that puts a `Site` on PostgreSQL and Redis."""
    with Redis() as broker:
        yield {"DATABASE_URL": postgres.new_database_url(), "REDIS_URL": broker.url}
