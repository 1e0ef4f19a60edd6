from django import forms
from django.contrib import messages
from django.contrib.auth.views import LoginView
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from hasr.accounts.access import public, signed_in_user
from hasr.accounts.links import shareable_link
from hasr.accounts.models import Change, User
from hasr.accounts.passwords import password_link
from hasr.accounts.rates import refuse_past_rate

SIGN_INS_PER_MINUTE = 60


class NewAccountForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["username", "role"]

    def clean_username(self) -> str:
        username = self.cleaned_data["username"]
        if User.objects.filter(username__iexact=username).exists():
            raise forms.ValidationError("There is already an account with this name.")
        return username


class AccountForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["role", "is_active"]


@public
def sign_in(request: HttpRequest) -> HttpResponseBase:
    if request.method == "POST" and (refusal := refuse_past_rate(request, "sign-ins", SIGN_INS_PER_MINUTE)):
        return refusal
    return LoginView.as_view(template_name="accounts/sign_in.html")(request)


def account_list(request: HttpRequest) -> HttpResponse:
    form = NewAccountForm(request.POST or None)
    if form.is_valid():
        with transaction.atomic():
            form.instance.set_unusable_password()
            account = form.save()
            Change.log(signed_in_user(request), f"Created {account.role} {account.username}")
        return _show_password_link(request, account)
    return render(
        request, "accounts/list.html", {"form": form, "accounts": User.objects.order_by("username")}
    )


def edit_account(request: HttpRequest, pk: int) -> HttpResponse:
    account = get_object_or_404(User, pk=pk)
    form = AccountForm(request.POST or None, instance=account)
    if form.is_bound and account == request.user:
        # This also means that one admin always remains.
        form.add_error(None, "Only another admin can change your own role or access.")
    if form.is_valid():
        with transaction.atomic():
            form.save()
            access = "may sign in" if account.is_active else "may not sign in"
            Change.log(signed_in_user(request), f"Set {account.username} to {account.role}; {access}")
        messages.success(request, f"Saved {account.username}.")
        return redirect("accounts:list")
    return render(request, "accounts/edit.html", {"form": form, "account": account})


@require_POST
def reset_password(request: HttpRequest, pk: int) -> HttpResponse:
    account = get_object_or_404(User, pk=pk)
    Change.log(signed_in_user(request), f"Made a password link for {account.username}")
    return _show_password_link(request, account)


def change_log(request: HttpRequest) -> HttpResponse:
    page = Paginator(Change.objects.order_by("-pk"), 100).get_page(request.GET.get("page"))
    return render(request, "accounts/log.html", {"page": page})


def _show_password_link(request: HttpRequest, account: User) -> HttpResponse:
    link = shareable_link(request, password_link(account))
    return render(request, "accounts/password_link.html", {"account": account, "link": link})
