"""The pages on which tokens are issued and revoked."""

from django.contrib import messages
from django.db import transaction
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from hasr.accounts.access import researchers_too, signed_in_user
from hasr.accounts.links import shareable_link
from hasr.reports.api import entries, tokens
from hasr.reports.api.forms import BlindTokenForm, ResultsTokenForm
from hasr.reports.api.models import Token


@researchers_too
def token_list(request: HttpRequest) -> HttpResponse:
    form = ResultsTokenForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        return _issued(request, Token(owner=signed_in_user(request), **form.cleaned_data))
    listed = _visible(request).select_related("owner", "entry__trial_set").defer("entry__packed_order")
    listed = listed.annotate(answered=Count("entry__judge__judgements")).order_by("-pk")
    return render(request, "reports/api/tokens.html", {"tokens": listed, "form": form})


def new_blind_token(request: HttpRequest) -> HttpResponse:
    data = request.POST if request.method == "POST" else None
    form = BlindTokenForm(data, initial={"trial_set": request.GET.get("set")})
    if not form.is_valid():
        has_sets = BlindTokenForm.base_fields["trial_set"].queryset.exists()  # type: ignore[attr-defined]
        return render(request, "reports/api/new_blind_token.html", {"form": form, "has_sets": has_sets})
    with transaction.atomic():
        entry = entries.enter(**form.cleaned_data)
        return _issued(request, Token(owner=signed_in_user(request), name=entry.judge.name, entry=entry))


@require_POST
def renew_blind_token(request: HttpRequest, pk: int) -> HttpResponse:
    """For a lost or leaked secret: the system keeps its answers and its place."""
    token = get_object_or_404(Token, pk=pk, entry__isnull=False)
    token.owner = signed_in_user(request)
    return _issued(request, token)


@researchers_too
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(_visible(request), pk=pk)
    tokens.revoke(token, signed_in_user(request))
    messages.success(request, f"The {token} no longer works.")
    return redirect("reports:tokens")


def _visible(request: HttpRequest) -> QuerySet[Token]:
    user = signed_in_user(request)
    return Token.objects.all() if user.is_admin else Token.objects.filter(owner=user, entry=None)


def _issued(request: HttpRequest, token: Token) -> HttpResponse:
    secret = tokens.issue(token, signed_in_user(request))
    start = shareable_link(request, reverse("api:current" if token.entry_id else "api:sets"))
    return render(request, "reports/api/issued.html", {"token": token, "secret": secret, "start": start})
