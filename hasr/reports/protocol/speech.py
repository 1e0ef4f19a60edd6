"""What the data say about the speech: its quality, its timing and its quantity."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from hasr.plurals import counted
from hasr.reports.protocol.checks import chronology, separate_sessions
from hasr.reports.protocol.material import Material, Take, grouped
from hasr.reports.protocol.wording import Found, mean_sessions, quantity, tally, typical

UNLABELLED = "Where a session is not labelled, each file counts as one."


def acquisition(material: Material) -> Found:
    sentences = []
    for side, takes in ("Enrolment", material.enrolled), ("Test", material.tests):
        clipped = sum((take.clipped_share or 0) > 0.001 for take in takes)
        sentences.append(
            f"{side}: {counted(len(takes), 'recording')}; source {tally(take.source for take in takes)}; "
            f"bandwidth {typical(takes, 'bandwidth_hz', 'Hz')}; SNR {typical(takes, 'snr_db', 'dB')}"
            + (f"; {clipped:,} with over 0.1% of samples clipped." if clipped else ".")
        )
    return Found(sentences)


def constant_factors(material: Material) -> Found:
    enrol, test, known = material.sides(lambda take: take.source)
    sentences = [separate_sessions(material)[1]]
    if known.any():
        alike = np.sum(known & (enrol == test))
        sentences.append(
            f"Both sides have the same source in {alike:,} of {counted(known.sum(), 'labelled trial')}."
        )
    return Found(sentences)


def order(material: Material) -> Found:
    outcome, detail = chronology(material)
    return Found([detail], outcome != "unknown")


def training_sessions(material: Material) -> Found:
    return _sessions(material.enrolments, "Sessions in an enrolment")


def registration_span(material: Material) -> Found:
    return _span(material.enrolments, "enrolment")


def operation_sessions(material: Material) -> Found:
    return _sessions(_own_tests(material), "Test sessions of each speaker who is tested as themselves")


def operation_span(material: Material) -> Found:
    return _span(_own_tests(material), "speaker")


def training_quantity(material: Material) -> Found:
    seconds = np.array([sum(take.seconds or np.nan for take in takes) for takes in material.enrolments])
    return _quantity(material, material.enrolled, seconds[material.enrolment].mean(), "enrol_speech_seconds")


def tested_quantity(material: Material) -> Found:
    seconds = np.array([take.seconds or np.nan for take in material.tests])
    found = _quantity(material, material.tests, seconds[material.test].mean(), "test_speech_seconds")
    listened = material.results.answers.listened_seconds
    if np.isnan(listened).all():
        return found
    heard = f"Listeners played {np.nanmean(listened):,.1f} s of a trial on average, both sides together."
    return Found([*found.sentences, heard], found.enough)


def _own_tests(material: Material) -> list[list[Take]]:
    return grouped(material.tested_in(material.genuine), "person")


def _sessions(groups: Sequence[Sequence[Take]], what: str) -> Found:
    if not groups:
        return Found()
    guessed = any(not take.session for takes in groups for take in takes if len(takes) > 1)
    return Found([f"{what}: {mean_sessions(groups):.3g} on average.", *[UNLABELLED] * guessed], not guessed)


def _span(groups: Sequence[Sequence[Take]], noun: str) -> Found:
    days = []
    for takes in groups:
        dates = [take.date for take in takes if take.date]
        if len({take.sitting for take in takes}) == 1:
            days.append(0)
        elif len(dates) == len(takes):
            days.append((max(dates) - min(dates)).days)
    if undated := len(groups) - len(days):
        # The rest are mostly single sessions, whose zeros would understate the mean.
        return Found([f"Dates are missing for {counted(undated, noun)} with several sessions."])
    if not days:
        return Found()
    if not any(days):
        return Found([f"None: each {noun} has one session, or all on one day."], True)
    return Found([f"{fmean(days):,.1f} days on average, and at most {max(days):,}."], True)


def _quantity(material: Material, takes: Sequence[Take], offered_seconds: float, side: str) -> Found:
    if not (sentence := quantity(takes)):
        return Found()
    sentences, reported = [sentence], material.results.subset or material.results.trial_set
    for judge, run in material.machines:
        if run and (used := getattr(run, side)):
            comparable = run.trial_set_id == reported.pk and offered_seconds > 0
            share = f", {used / offered_seconds:.0%} of the audio" if comparable else ", over its whole run"
            sentences.append(f"{judge} used {used:,.1f} s a trial{share}.")
    return Found(sentences, True)
