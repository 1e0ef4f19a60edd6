import re

import pytest
from django.test import Client

from hasr.accounts import rates, views
from hasr.accounts.models import Change, User
from hasr.accounts.passwords import issue_password

pytestmark = pytest.mark.django_db


def sign_in(username, password, address="127.0.0.1", **headers):
    form = {"username": username, "password": password}
    return Client(REMOTE_ADDR=address).post("/sign-in/", form, **headers).status_code


def test_a_new_account_chooses_its_password_through_a_link_that_works_once(admin_client, client):
    page = admin_client.post("/accounts/", {"username": "phonetics", "role": "researcher"}).text
    link = re.search(r'class="copy">http://testserver(\S+)<', page)[1]
    client.post(client.get(link).url, dict.fromkeys(["new_password1", "new_password2"], "long and odd words"))
    assert client.get("/").url == "/reports/"
    assert sign_in("Phonetics", "long and odd words") == 302
    assert "has been used" in Client().get(link).text
    assert Change.objects.get().description == "Created researcher phonetics"


def test_names_that_differ_only_in_case_are_refused(admin_client):
    assert (
        "already an account" in admin_client.post("/accounts/", {"username": "ADMIN", "role": "admin"}).text
    )


def test_the_last_admin_cannot_lock_everyone_out(admin_client, admin_user):
    admin_client.post(f"/accounts/{admin_user.pk}/", {"role": "researcher"})
    stored = User.objects.get()
    assert stored.is_admin and stored.is_active


def test_disabling_an_account_ends_its_session(admin_client, researcher_client, researcher):
    assert researcher_client.get("/password/").status_code == 200
    admin_client.post(f"/accounts/{researcher.pk}/", {"role": "researcher"})
    assert researcher_client.get("/password/").url.startswith("/sign-in/")


def test_a_new_password_keeps_the_role(researcher):
    assert sign_in("researcher", issue_password("researcher")) == 302
    assert not User.objects.get().is_admin


def test_guessing_locks_out_one_name_at_one_address_only():
    passwords = {name: issue_password(name) for name in ("first", "second")}
    for spelling in ["first", "First"] * 5:
        sign_in(spelling, "wrong")
    assert sign_in("first", passwords["first"]) == 429
    assert sign_in("second", passwords["second"]) == 302
    assert sign_in("first", passwords["first"], address="127.0.0.2") == 302


def test_sign_ins_past_the_rate_are_refused_until_the_next_minute(monkeypatch):
    monkeypatch.setattr(views, "SIGN_INS_PER_MINUTE", 3)
    monkeypatch.setattr(rates, "current_minute", lambda: 1)
    forged = [sign_in(f"name{n}", "x", HTTP_X_FORWARDED_FOR=f"127.0.1.{n}") for n in range(5)]
    assert forged == [200, 200, 200, 429, 429]
    monkeypatch.setattr(rates, "current_minute", lambda: 2)
    assert sign_in("name", "x") == 200


def test_a_strangers_large_body_is_refused_unread(client):
    assert client.post("/sign-in/", {"username": "x" * 2_000_000}).status_code == 413
