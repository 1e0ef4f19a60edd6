"""Turning an exception into something a user can act on."""

import errno

from django.db import OperationalError

from engine.errors import InputError, Problem

DISK_FULL = "The server's disk is full. An admin needs to free some space; then try again."


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OperationalError):
        cause = error.__cause__
        return (
            getattr(cause, "sqlite_errorname", "") == "SQLITE_FULL"
            or getattr(cause, "sqlstate", "") == "53100"
        )
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def problems_of(error: Exception) -> list[Problem]:
    if isinstance(error, InputError):
        return error.problems
    if is_disk_full(error):
        return [Problem(DISK_FULL)]
    return [Problem(f"Unexpected {type(error).__name__}: {error}. The worker's log has the details.")]
