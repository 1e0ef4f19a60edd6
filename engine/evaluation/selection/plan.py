"""What is asked of a selection."""

import math
from dataclasses import dataclass, replace

STRATEGIES = {
    "hardest": "Hardest, as NIST chose: the least alike same-speaker pairs, and the most alike "
    "pairs of confusable speakers",
    "nearest": "Nearest speaker: each impostor tries only the speaker whom they are most like",
    "random": "At random",
    "exhaustive": "Exhaustive: every pair that the constraints allow",
}
IMPOSTORS = {"same-sex": "Of the same sex", "cross-sex": "Of the other sex", "any": "Of either sex"}


@dataclass(frozen=True)
class Plan:
    strategy: str = "hardest"
    same: int | None = 50  # None takes all there are
    different: int | None = 100
    small: int = 0  # the size of a nested set, which comes first
    impostors: str = "same-sex"
    enrol_source: str = ""  # empty for any
    test_source: str = ""
    different_sessions: bool = True
    session_pairs_once: bool = True  # a pair of recordings never comes twice, whatever this says
    test_later: bool = False
    balance_sexes: bool = False  # within each kind of trial, by the enrolled speaker
    speaker_cap: int | None = None  # trials that one speaker is heard in
    session_cap: int | None = None
    seed: int = 0

    @property
    def needs_scores(self) -> bool:
        return self.strategy in ("hardest", "nearest")

    def wanted(self, same: bool) -> int | None:
        if self.strategy == "exhaustive":
            return None
        return self.same if same else self.different

    def constraints(self) -> str:
        sources = f"{self.enrol_source or 'any source'} against {self.test_source or 'any source'}"
        phrases = [
            sources,
            self.different_sessions and "different sessions",
            f"no pair of {'sessions' if self.session_pairs_once else 'recordings'} twice",
            self.test_later and "test later than enrolment",
            self.balance_sexes and "sexes balanced",
            self.speaker_cap and f"a speaker in at most {self.speaker_cap} trials",
            self.session_cap and f"a session in at most {self.session_cap} trials",
        ]
        return "; ".join(phrase for phrase in phrases if phrase)

    def for_small_set(self, same: int, different: int) -> "Plan":
        """The nested set is the whole in miniature: the same mix, with the caps in proportion."""
        size = min(self.small, same + different)
        share = size / max(same + different, 1)

        def scaled(cap: int | None) -> int | None:
            return cap and max(2, math.ceil(cap * share))

        small_same = round(same * share)
        return replace(
            self,
            strategy="random",
            same=small_same,
            different=size - small_same,
            speaker_cap=scaled(self.speaker_cap),
            session_cap=scaled(self.session_cap),
        )


PRESETS = {
    "15 in 150": {"small": 15, "same": 50, "different": 100},
    "20 in 200": {"small": 20, "same": 67, "different": 133},
}


def kind_name(same: bool) -> str:
    return "same-speaker" if same else "different-speaker"
