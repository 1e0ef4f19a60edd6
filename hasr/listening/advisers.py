"""Which machine's evidence goes with which of a group's trials."""

from collections.abc import Iterator

from hasr.listening.models import Group
from hasr.machines.advice import counterpart, unscored
from hasr.trials.models import Judge


def catch_adviser(group: Group) -> Judge | None:
    """Where advice comes first, a catch trial without any would stand out before it is answered."""
    if group.advice == Group.Advice.FIRST and group.adviser and group.catch_set:
        return counterpart(group.adviser, group.catch_set)
    return None


def advice_problems(group: Group) -> Iterator[str]:
    if group.advice == Group.Advice.NEVER:
        return
    if not group.adviser:
        yield "Assisted listening needs a machine's advice. Run a system on this set, and choose it."
    elif missing := unscored(group.adviser, group.study.trial_set):
        yield f"{group.adviser} has not scored {missing:,} of these trials. Run it on the whole set."
    elif group.advice == Group.Advice.FIRST and group.catch_set and not catch_adviser(group):
        yield (
            f"Catch trials would stand out by having no advice. Run {group.adviser} on “{group.catch_set}” "
            "too, or upload its scores there under the same name."
        )
