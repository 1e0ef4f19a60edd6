"""Every route: who may open it, and which of a lab's things its address names.

The access test fails on a route that is missing here, and the pages benchmark times them all.
"""

from collections.abc import Mapping
from typing import NamedTuple

from django.urls import reverse

ADMIN = frozenset({"admin"})
STAFF = ADMIN | {"researcher"}
LISTENER = frozenset({"listener"})
LISTENER_AT_CHECK = frozenset({"listener at the headphone check"})
VOTER = frozenset({"voter"})
RESULTS_TOKEN = frozenset({"results token"})
BLIND_TOKEN = frozenset({"blind token"})
OUTSIDERS = frozenset({"stranger", "listener of another study"})
EVERYONE = STAFF | LISTENER | LISTENER_AT_CHECK | VOTER | RESULTS_TOKEN | BLIND_TOKEN | OUTSIDERS


class Route(NamedTuple):
    name: str
    roles: frozenset[str]
    things: list[str]

    def address(self, lab: Mapping[str, object]) -> str:
        return reverse(self.name, args=[lab[thing] for thing in self.things])


def _routes(app: str, roles: frozenset[str], **things_by_names: str) -> list[Route]:
    """`set="a b"` means that routes a and b take the set; `set_and_job` both, and `plain` nothing."""
    return [
        Route(f"{app}:{name}", roles, [] if things == "plain" else things.split("_and_"))
        for things, names in things_by_names.items()
        for name in names.split()
    ]


ROUTES = [
    Route("home", STAFF, []),
    *_routes("accounts", EVERYONE, plain="sign_in", user_code_and_password_token="set_password"),
    *_routes("accounts", STAFF, plain="sign_out password"),
    *_routes("accounts", ADMIN, plain="list log", user="edit reset_password"),
    *_routes("jobs", ADMIN, plain="list", job="detail status cancel retry"),
    *_routes("corpus", ADMIN, plain="collections", collection="collection table"),
    *_routes("corpus", STAFF, recording="audio"),
    *_routes(
        "trials",
        ADMIN,
        plain="sets new_set new_scored_set new_collection",
        set="set trials new_key new_scores nest export delete_set",
        judge="delete_judge",
        collection="delete_collection",
        upload="check_upload discard_upload",
    ),
    *_routes(
        "machines",
        ADMIN,
        plain="systems train conditions derive new_run reference_advice get_campplus",
        model="model model_file delete_model",
        run="delete_run",
    ),
    *_routes("machines", STAFF, run="run run_description"),
    *_routes(
        "selection",
        ADMIN,
        plain="list new hide",
        selection="detail finish delete",
        candidate="candidate",
        hidden="hidden hidden_archive",
    ),
    *_routes(
        "listening",
        ADMIN,
        plain="list new",
        study="study live change_state consent delete new_group",
        group="group edit_group preview delete_group listeners_csv responses_csv",
        listener="listener include mark_blinding renew_link erase",
    ),
    *_routes("listening", EVERYONE, entrance="listen", secret="resume"),
    *_routes(
        "listening",
        LISTENER,
        entrance="answer state draft volume_sound place withdraw leave",
        entrance_and_ticket="audio_a audio_b",
    ),
    *_routes("listening", LISTENER_AT_CHECK, check_entrance_and_turn_and_one="headphone_sound"),
    *_routes(
        "game",
        ADMIN,
        plain="games",
        game="present tally delete",
        game_and_one="advance first_side second_side",
    ),
    *_routes("game", EVERYONE, code="join"),
    *_routes("game", VOTER, code="ballot"),
    *_routes(
        "reports",
        STAFF,
        plain="index tokens",
        set="dashboard measures together judgements protocol edit_protocol bundle",
        set_and_view="view",
        set_and_view_and_format="download",
        set_and_trial="trial",
        set_and_judge="judge",
        set_and_job="bundle_status bundle_file",
        results_token="revoke_token",
    ),
    *_routes("reports", ADMIN, plain="new_blind_token", blind_token="renew_token"),
    *_routes("api", EVERYONE, plain="openapi-json openapi-view"),
    *_routes("api", frozenset(), plain="api-root"),
    *_routes(
        "api",
        RESULTS_TOKEN,
        plain="sets",
        set="overview measures judges trials judgements protocol",
        set_and_view="finding",
    ),
    *_routes("api", BLIND_TOKEN, plain="current", one_and_side="audio", one="answer"),
]
