"""Every item that the report covers: how the data answer it, and what to ask where they cannot."""

from collections.abc import Callable
from dataclasses import dataclass

from hasr.reports.protocol import speakers, speech
from hasr.reports.protocol.material import Material
from hasr.reports.protocol.wording import Found


@dataclass(frozen=True)
class Item:
    key: str
    title: str
    question: str
    find: Callable[[Material], Found] | None = None


SECTIONS = {
    "Speech quality": [
        Item(
            "acquisition",
            "Acquisition and transmission",
            "Which microphones and lines carried the speech, and what kind of noise is in it?",
            speech.acquisition,
        ),
        Item(
            "constant_factors",
            "What stays the same between training and test",
            "Which of room, microphone and channel does a speaker keep from enrolment to test?",
            speech.constant_factors,
        ),
    ],
    "Temporal drift": [
        Item(
            "order",
            "Order of training and test material",
            "How was each speaker's material split in time?",
            speech.order,
        ),
        Item(
            "training_sessions",
            "Training sessions",
            "How many separate sessions does it take to enrol a speaker?",
            speech.training_sessions,
        ),
        Item(
            "registration_span",
            "Time from first to last training session",
            "How long does a speaker's enrolment last, on average?",
            speech.registration_span,
        ),
        Item(
            "test_sessions",
            "Test sessions",
            "In how many sessions is a registered speaker tested, on average?",
            speech.operation_sessions,
        ),
        Item(
            "operation_span",
            "Time from first to last test session",
            "Over how long is a registered speaker tested, on average?",
            speech.operation_span,
        ),
    ],
    "Speech quantity and variety": [
        Item(
            "training_quantity",
            "Training speech",
            "How much speech does a training session give, and what share is used?",
            speech.training_quantity,
        ),
        Item(
            "test_quantity",
            "Test speech",
            "How much speech does a test session give, and what share is used?",
            speech.tested_quantity,
        ),
        Item(
            "content",
            "Linguistic content",
            "What is said on each side: which language, read or spontaneous, fixed words or free?",
        ),
    ],
    "Speaker population": [
        Item(
            "population_size",
            "Registered speakers",
            "How many different people are enrolled?",
            speakers.population_size,
        ),
        Item(
            "typology",
            "Who they are",
            "What are their ages, dialects and native languages, and what do most of them have in common?",
            speakers.typology,
        ),
        Item(
            "pseudo_impostors",
            "Pseudo-impostors (backgrounds and cohorts)",
            "What kind of people are in each machine's background and cohort? "
            "Add any of their number, sexes, sessions and speech that is not given here.",
            speakers.pseudo_impostors,
        ),
        Item(
            "impostor_origin",
            "Where test impostors come from",
            "Are they registered speakers, cohort speakers or outsiders?",
            speakers.impostor_origin,
        ),
        Item(
            "external_impostors",
            "External test impostors",
            "Who are they, and how do they differ from the registered speakers and the cohorts?",
            speakers.external_impostors,
        ),
    ],
    "Purpose and human factors": [
        Item(
            "purpose",
            "Purpose",
            "What is the recognition for, and how well do these recordings stand for that use?",
        ),
        Item(
            "speaker_intention",
            "Registered speakers' intention",
            "Did they try to be recognised, try not to be, or speak without a thought of it?",
        ),
        Item(
            "impostor_intention",
            "Impostors' intention",
            "Were they well-meaning, casual or deliberate? Did any know the voice, or a password?",
        ),
        Item(
            "configuration",
            "Impostor configuration",
            "By what rule was each impostor paired with a claimed speaker?",
            speakers.configuration,
        ),
        Item("stakes", "Stakes", "What did speakers and impostors stand to gain or lose from the decision?"),
    ],
}
