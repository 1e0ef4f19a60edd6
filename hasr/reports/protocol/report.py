"""The protocol report of one set: findings, the experimenter's statements, and what is still missing."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.db import transaction

from hasr.accounts.models import Change, User
from hasr.reports.protocol.checks import Check, run_checks
from hasr.reports.protocol.items import SECTIONS, Item
from hasr.reports.protocol.material import Material
from hasr.reports.protocol.wording import Found
from hasr.trials.models import TrialSet


@dataclass(frozen=True)
class ProtocolItem:
    """“findings” come from the data, and “statement” from the experimenter."""

    key: str
    section: str
    title: str
    question: str
    findings: list[str]
    statement: str
    missing: bool


@dataclass(frozen=True)
class Protocol:
    checks: list[Check]
    items: list[ProtocolItem]

    @property
    def missing(self) -> list[ProtocolItem]:
        return [item for item in self.items if item.missing]

    @property
    def unknown(self) -> list[Check]:
        return [check for check in self.checks if check.outcome == "unknown"]

    @property
    def failed(self) -> list[Check]:
        return [check for check in self.checks if check.outcome == "failed"]


def describe_protocol(material: Material) -> Protocol:
    statements = dict(material.results.trial_set.statements.values_list("item", "text"))

    def answered(section: str, item: Item) -> ProtocolItem:
        found = item.find(material) if item.find and material.tests else Found()
        statement = statements.get(item.key, "")
        missing = not (found.enough or statement)
        return ProtocolItem(
            item.key, section, item.title, item.question, [*found.sentences], statement, missing
        )

    items = [answered(section, item) for section, items in SECTIONS.items() for item in items]
    return Protocol(run_checks(material), items)


@transaction.atomic
def save_statements(trial_set: TrialSet, texts: Mapping[str, str], by: User) -> None:
    """Only the items named change, and an empty text removes one."""
    if texts:
        Change.log(by, f"Edited the protocol of “{trial_set.root}”: {', '.join(texts)}")
    for item, text in texts.items():
        if text:
            trial_set.root.statements.update_or_create(item=item, defaults={"text": text})
        else:
            trial_set.root.statements.filter(item=item).delete()
