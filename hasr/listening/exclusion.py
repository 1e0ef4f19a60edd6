"""Leaving a listener out of the reports. It deletes nothing, is logged, and can be undone."""

from statistics import median

from django.db import transaction

from hasr.accounts.models import Change, User
from hasr.listening.models import Listener, Study
from hasr.listening.models.listeners import Purpose

# With fewer trials, an honest listener may well give one answer throughout.
LEAST_TRIALS_TO_BE_CONSTANT = 10
UNFINISHED = "had not finished when the study closed"


@transaction.atomic
def exclude(listener: Listener, reason: str, user: User | None) -> None:
    _mark(listener, reason)
    Change.log(user, f"Excluded {listener} of “{listener.group.study}”: {reason}")


@transaction.atomic
def include(listener: Listener, user: User | None) -> None:
    """An admin's word stands: the rules do not exclude this listener again."""
    _mark(listener, "")
    if user:
        Listener.objects.filter(pk=listener.pk).update(rules_waived=True)
    Change.log(user, f"Undid the exclusion of {listener} of “{listener.group.study}”")


def _mark(listener: Listener, reason: str) -> None:
    Listener.objects.filter(pk=listener.pk).update(excluded_because=reason)
    # The update holds the row, so a first answer has either made its judge by now or will see the reason.
    listener.refresh_from_db(fields=["excluded_because", "judge", "aided_judge"])
    listener.judges().update(excluded_because=reason)


def apply_rules(listener: Listener) -> None:
    """Call after each catch trial and after the last trial."""
    if listener.excluded_because == UNFINISHED and listener.outcome == Listener.Outcome.FINISHED:
        include(listener, None)  # the study was opened again
    exempt = listener.is_preview or listener.is_team or listener.rules_waived or listener.excluded_because
    if not exempt and (reason := _broken_rule(listener)):
        exclude(listener, reason, None)


def _broken_rule(listener: Listener) -> str:
    group = listener.group
    responses = listener.responses.filter(after_advice=False)
    if group.most_catch_errors is not None:
        wrong = responses.filter(purpose=Purpose.CATCH, correct=False).count()
        if wrong > group.most_catch_errors:
            return f"got more than {group.most_catch_errors} of the catch trials wrong"
    if listener.outcome != Listener.Outcome.FINISHED:
        return ""
    scored = responses.filter(purpose=Purpose.SCORED)
    if group.least_median_seconds:
        usual = median(scored.values_list("seconds", flat=True))
        if usual < group.least_median_seconds:
            return (
                f"took a median of {usual:.1f} s a trial, under the {group.least_median_seconds} s required"
            )
    if group.excludes_constant:
        decisions = list(scored.values_list("said_same", flat=True))
        if len(decisions) >= LEAST_TRIALS_TO_BE_CONSTANT and len(set(decisions)) == 1:
            return "gave the same decision on every trial"
    return ""


def exclude_unfinished(study: Study) -> None:
    under_rule = Listener.objects.filter(
        group__study=study, group__excludes_unfinished=True, rules_waived=False
    )
    unfinished = under_rule.filter(outcome="", excluded_because="", judge__isnull=False)
    for listener in unfinished.select_related("group__study"):
        exclude(listener, UNFINISHED, None)
