"""What the data say about the people: registered speakers, cohorts and impostors."""

import numpy as np

from engine.evaluation.arrays import cross
from hasr.plurals import counted
from hasr.reports.protocol.checks import strangers
from hasr.reports.protocol.material import Material, Take, grouped
from hasr.reports.protocol.wording import Found, mean_sessions, quantity, sexes, traits

NO_ATTEMPTS = Found(["The key marks no different-speaker trial."])
UNLABELLED = (
    "Some recordings have no speaker label: each counts as a speaker, unless the key links it to another."
)
COHORT_HEADINGS = {
    "Training data": "Its background",
    "Normalisation": "Its cohort, drawn from that",
    "Adaptation": "Its adaptation",
}


def population_size(material: Material) -> Found:
    people = len(grouped(material.enrolled, "person"))
    sentence = (
        f"{counted(people, 'registered speaker')}, in {counted(len(material.enrolments), 'enrolment')}."
    )
    labelled = all(take.speaker for take in material.enrolled)
    return Found([sentence, *[UNLABELLED] * (not labelled)], labelled)


def typology(material: Material) -> Found:
    return Found([f"{sexes(material.enrolled)}.", *traits(material.enrolled)])


def pseudo_impostors(material: Material) -> Found:
    if not material.machines:
        return Found(["No machine has scored these trials, so there are none."], True)
    sentences = []
    for judge, run in material.machines:
        sentences.append(f"{judge}: {strangers(material, run)[1]}")
        described = dict(run.model.description) if run else {}
        sentences += [
            f"{title}: {described[name]}" for name, title in COHORT_HEADINGS.items() if name in described
        ]
    # A model does not know its speakers' ages or accents, so the experimenter is always asked.
    return Found(sentences)


def impostor_origin(material: Material) -> Found:
    if not material.attempts.any():
        return NO_ATTEMPTS
    impostors = material.tested_in(material.attempts)
    everyone, outside = (len(grouped(takes, "person")) for takes in (impostors, _external(material)))
    sentences = [
        f"{counted(everyone, 'impostor')}: {everyone - outside:,} registered here, {outside:,} external."
    ]
    for judge, run in material.machines:
        if run:
            known = {take.speaker for take in impostors}.intersection(run.model.training_speakers)
            sentences.append(f"Impostor labels in the background or cohort of {judge}: {len(known):,}.")
    labelled = all(take.speaker for take in material.takes)
    return Found([*sentences, *[UNLABELLED] * (not labelled)], labelled)


def external_impostors(material: Material) -> Found:
    if not material.attempts.any():
        return NO_ATTEMPTS
    if not (takes := _external(material)):
        return Found(["None: every impostor is also a registered speaker."], True)
    people = grouped(takes, "person")
    sentences = [
        f"{counted(len(people), 'speaker')}: {sexes(takes)}.",
        f"Registered speakers: {sexes(material.enrolled)}.",
        f"Sessions of each: {mean_sessions(people):.3g} on average. {quantity(takes)}".strip(),
    ]
    return Found([*sentences, *traits(takes)])


def configuration(material: Material) -> Found:
    if not material.attempts.any():
        return NO_ATTEMPTS
    trials, attempts = material.results.trials, material.attempts
    claimed, impostor = trials.enrol_speaker[attempts], trials.test_speaker[attempts]
    registered, impostors = np.unique(trials.enrol_speaker), np.unique(impostor)
    possible = len(registered) * len(impostors) - len(np.intersect1d(registered, impostors))
    tried = len(np.unique(cross(claimed, impostor)[claimed != impostor]))
    sentences = [
        f"{'Exhaustive' if tried == possible else 'Selective'}: {counted(attempts.sum(), 'attempt')} cover "
        f"{tried:,} of the {possible:,} pairings of an impostor with a registered speaker."
    ]
    enrol, test, known = (side[attempts] for side in material.sides(lambda take: take.sex))
    if known.any():
        same_sex, cross_sex = np.sum(known & (enrol == test)), np.sum(known & (enrol != test))
        unknown = f", and {np.sum(~known):,} lack a label" if not known.all() else ""
        sentences.append(f"{same_sex:,} are same-sex and {cross_sex:,} cross-sex{unknown}.")
    if provenance := material.results.trial_set.provenance:
        recorded = "; ".join(f"{name.replace('_', ' ')}: {value}" for name, value in provenance.items())
        sentences.append(f"How the set was made: {recorded}.")
    return Found(sentences, tried == possible or "strategy" in provenance)


def _external(material: Material) -> list[Take]:
    registered = {take.person for take in material.enrolled}
    return [take for take in material.tested_in(material.attempts) if take.person not in registered]
