"""Passwords without e-mail: the server generates one, or an admin passes on a one-time link."""

import secrets

from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from hasr.accounts.models import Change, User


def issue_password(username: str, role: str | None = None) -> str:
    """Give the account a new random password, creating the account if need be."""
    user = User.objects.filter(username__iexact=username).first() or User(
        username=username, role=User.Role.ADMIN
    )
    password = secrets.token_urlsafe(12)
    user.role = role or user.role
    user.is_active = True
    user.set_password(password)
    user.save()
    Change.log(None, f"Generated a password for {user.role} {user.username}")
    return password


def password_link(user: User) -> str:
    """Valid for three days, or until it is used."""
    user_code = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("accounts:set_password", args=[user_code, default_token_generator.make_token(user)])
