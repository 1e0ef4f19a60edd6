"""Swansea's NIST SRE 2006 submission: which systems were UWS1, UWS2 and UWS3 in each condition."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Submission:
    system: str
    overrides: dict[str, str]


SUBMITTED = {
    "10sec4w-10sec4w": ["uws-fusion", "uws-smm-bilateral"],
    "1conv4w-10sec4w": ["uws-alz", "uws-alz-raw", "uws-smm"],
    "1conv4w-1conv4w": ["uws-alz", "uws-alz-raw", "uws-smm-bilateral"],
    "1conv4w-1conv2w": ["uws-smm"],
    "1conv4w-1convmic": ["uws-smm"],
    "3conv4w-10sec4w": ["uws-alz", "uws-alz-raw", "uws-smm"],
    "3conv4w-1conv4w": ["uws-alz", "uws-alz-raw"],
    "3conv4w-1conv2w": ["uws-smm"],
    "3conv4w-1convmic": ["uws-smm"],
    "8conv4w-10sec4w": ["uws-alz", "uws-alz-raw", "uws-smm"],
    "8conv4w-1convmic": ["uws-alz", "uws-alz-raw"],
    "8conv4w-1conv4w": ["uws-smm"],
    "8conv4w-1conv2w": ["uws-smm"],
    "3conv2w-1conv2w": ["uws-smm"],
    "3conv2w-1conv4w": ["uws-smm"],
}


def overrides_for(condition: str, system: str) -> dict[str, str]:
    """What a condition changes in a system. For any but Swansea's, that is only which sides are summed."""
    enrol, test = condition.split("-")
    overrides = {
        name: "yes" for name, side in [("summed_enrol", enrol), ("summed_test", test)] if side.endswith("2w")
    }
    is_smm = system.startswith("uws-smm")
    if enrol == "10sec4w" and system.startswith("uws"):
        overrides["cohort_seconds"] = "10"
        overrides |= {"front_end": "SET1"} if is_smm else {}
        overrides |= {"components": "512"} if system.startswith("uws-alz") else {}
    elif is_smm and not enrol.startswith("1conv"):
        # SMM's cohort matches the condition; ALZ's is always 1conv4w.
        overrides["cohort_recordings"] = enrol[0]
    return overrides


CONDITIONS = {
    condition: {f"UWS{rank}": Submission(s, overrides_for(condition, s)) for rank, s in enumerate(systems, 1)}
    for condition, systems in SUBMITTED.items()
}
