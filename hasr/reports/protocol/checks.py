"""Whether the trials are a fair test. A check that lacks the labels it needs says so, and does not pass."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hasr.machines.models import Run
from hasr.plurals import counted
from hasr.reports.protocol.material import Material, grouped
from hasr.reports.protocol.wording import listed

Outcome = Literal["passed", "failed", "unknown"]


@dataclass(frozen=True)
class Check:
    title: str
    outcome: Outcome
    detail: str


def run_checks(material: Material) -> list[Check]:
    checks = [
        Check("Test material is later than training material", *chronology(material)),
        Check("Same-speaker trials cross sessions", *separate_sessions(material)),
    ]
    for judge, run in material.machines:
        checks.append(
            Check(f"No speaker is in the background or cohort of {judge}", *strangers(material, run))
        )
        checks.append(Check(f"No other trial was used by {judge}", *independence(run)))
    return checks


def independence(run: Run | None) -> tuple[Outcome, str]:
    """NIST's rules forbid using other trials' audio, even without their key."""
    if not run:
        return "unknown", "It ran elsewhere, so what it used is not known."
    if not run.reference:
        return "passed", "Each score depends on its own pair alone."
    used = f"It was normalised against {run.reference_name}, without a key or labels."
    if run.used_other_trials:
        return "failed", f"{used} That is audio of other trials, which NIST's rules forbid."
    return "passed", f"{used} None of those files is in these trials."


def chronology(material: Material) -> tuple[Outcome, str]:
    """For each speaker, their own tests against the latest recording that they were enrolled on."""
    if not material.genuine.any():
        return "unknown", "The key marks no same-speaker trial."
    enrolled = {takes[0].person: takes for takes in grouped(material.enrolled, "person")}
    people = grouped(material.tested_in(material.genuine), "person")
    earlier = same_day = undated = 0
    for tests in people:
        trained, tested = ([take.date for take in takes] for takes in (enrolled[tests[0].person], tests))
        last, first = max(filter(None, trained), default=None), min(filter(None, tested), default=None)
        if last and first and first < last:
            earlier += 1
        elif None in trained or None in tested:
            undated += 1
        elif first == last:
            same_day += 1
    among = f"of {counted(len(people), 'speaker')} in same-speaker trials"
    if earlier:
        return "failed", f"For {earlier:,} {among}, a test was recorded before their latest enrolment."
    if undated:
        return "unknown", f"Recording dates are missing for {undated:,} {among}."
    if same_day:
        return "unknown", f"For {same_day:,} {among}, test and enrolment have the same date."
    return "passed", f"For each {among}, every test is later than every enrolment."


def separate_sessions(material: Material) -> tuple[Outcome, str]:
    if not material.genuine.any():
        return "unknown", "The key marks no same-speaker trial."
    shared = unlabelled = 0
    for enrolment, test in np.column_stack([material.enrolment, material.test])[material.genuine].tolist():
        takes, tested = material.enrolments[enrolment], material.tests[test]
        shared += any(take.sitting == tested.sitting for take in takes)
        unlabelled += not all(take.session for take in [*takes, tested])
    among = f"of {counted(material.genuine.sum(), 'same-speaker trial')}"
    if shared:
        return "failed", f"In {shared:,} {among}, both sides come from one session, which makes them easier."
    if unlabelled:
        return "unknown", f"Session labels are missing in {unlabelled:,} {among}."
    return "passed", f"In each {among}, the two sides come from different sessions."


def strangers(material: Material, run: Run | None) -> tuple[Outcome, str]:
    """Cohorts are drawn from the background, so one comparison of labels covers both."""
    if not run:
        return "unknown", "It ran elsewhere, so its training speakers are not known."
    labels, trained_on = {take.speaker for take in material.takes}, set(run.model.training_speakers)
    if shared := sorted(labels & trained_on):
        return (
            "failed",
            f"It was trained on {counted(len(shared), 'speaker label')} of these trials: {listed(shared)}.",
        )
    if "" in labels or not trained_on:
        return "unknown", "Some recordings have no speaker label. None of their audio was trained on."
    return (
        "passed",
        f"None of these {len(labels):,} speaker labels is among its {len(trained_on):,}.",
    )
