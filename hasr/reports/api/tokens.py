"""Issuing, revoking and checking tokens."""

from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest
from django.utils import timezone
from ninja.errors import HttpError
from ninja.security import HttpBearer

from hasr.accounts.models import Change, User
from hasr.reports.api.models import Token, digest_of


@transaction.atomic
def issue(token: Token, by: User) -> str:
    """Give a new or an existing token a secret. Any earlier one stops working."""
    Change.log(by, f"{'Gave a new secret to' if token.pk else 'Issued'} the {token}")
    return token.renew()


@transaction.atomic
def revoke(token: Token, by: User) -> None:
    if Token.objects.filter(pk=token.pk, revoked=None).update(revoked=timezone.now()):
        Change.log(by, f"Revoked the {token}")


def valid_token(secret: str) -> Token | None:
    tokens = Token.objects.filter(revoked=None, owner__is_active=True).select_related("entry__judge")
    # What is being deleted is hidden at once, and removed later.
    present = Q(entry=None) | Q(entry__judge__ready=True, entry__trial_set__ready=True)
    return tokens.filter(present, digest=digest_of(secret)).first()


class ResultsToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        found = valid_token(token)
        if found and found.entry:
            raise HttpError(403, "A blind-trial token can read no results.")
        return found


class BlindToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        found = valid_token(token)
        if found and not found.entry:
            raise HttpError(403, "A results token can read the key, so it cannot take blind trials.")
        return found


def token_of(request: HttpRequest) -> Token:
    return vars(request)["auth"]
