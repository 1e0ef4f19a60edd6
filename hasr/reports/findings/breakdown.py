"""Results and counts by any attribute of trials, recordings or judges."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from engine.evaluation.arrays import Codes, cross, encode, representatives
from engine.evaluation.decisions import measure_decisions
from hasr.plurals import counted
from hasr.reports.figures.forest import draw_forest
from hasr.reports.findings.by_judge import Entry
from hasr.reports.findings.choosing import name_of, without_panels
from hasr.reports.findings.finding import Finding, NothingToShow
from hasr.reports.results.attributes import Attribute
from hasr.reports.results.loading import Results
from hasr.reports.results.parties import POOL, Party
from hasr.reports.tables import Row, Table

MOST_TOLD = 6


def choices(results: Results) -> dict[str, Attribute]:
    """Under the names that `Filters.by` takes."""
    owners = {"trial": results.trials.attributes, "judge": results.judge_attributes}
    return {
        f"{owner}:{name}": values
        for owner, attributes in owners.items()
        for name, values in attributes.items()
    }


def chosen(results: Results) -> str:
    """The reader's choice, or else sex, or else the first attribute with a few values."""
    telling = [key for key, values in choices(results).items() if 1 < len(values.present()) <= 12]
    return results.filters.by or ("trial:sex" if "trial:sex" in telling else next(iter(telling), ""))


def breakdown(results: Results) -> Finding:
    key = chosen(results)
    if key not in choices(results):
        raise NothingToShow(
            "These trials and judges have no such attribute."
            if key
            else "This needs an attribute that varies: any further column of the trials or recordings "
            "table, or a question put to listeners."
        )
    attribute, (owner, _, name) = choices(results)[key], key.partition(":")
    found = [
        entry for party in without_panels(results) for entry in _rows(results, party, attribute, owner, name)
    ]
    if not found:
        raise NothingToShow("Panels and fusions have no attributes of their own.")
    rows = [row for _, row in sorted(found, key=lambda entry: entry[0])]
    totals = np.bincount(attribute.codes)
    told = [f"{attribute.labels[code]}: {counted(totals[code], owner)}" for code in np.flatnonzero(totals)]
    more = f"; and {len(told) - MOST_TOLD:,} more" * (len(told) > MOST_TOLD)
    columns = ["Miss rate", "False alarm rate", "Error rate"]
    draw = partial(
        draw_forest,
        rows=[{**row, "Under": f"{name}: {row['Value']}"} for row in rows],
        columns=columns,
        under="Under",
    )
    notes = ["Groups differ in more than this attribute, so a gap between them does not show its cause."]
    return Finding(f"By {name}. {'; '.join(told[:MOST_TOLD])}{more}.", Table.of(rows), draw, notes)


def _rows(
    results: Results, party: Party, attribute: Attribute, owner: str, name: str
) -> Iterator[tuple[int, Row]]:
    answers = party.answers
    if owner == "trial":
        codes: Codes = attribute.codes[answers.trial].astype(np.int64)
    elif party.is_people or party.is_machine:
        places = np.searchsorted(
            [judge.pk for judge in results.judges], [judge.pk for judge in party.members]
        )
        codes = attribute.codes[places][answers.judge]
    else:
        return
    group = encode(codes)
    present = codes[representatives(group)].tolist()
    measures = measure_decisions(answers.decision, party.is_same, party.clusters, group, len(present))
    trials, judges = (
        np.bincount(group[representatives(cross(group, of))]) for of in (answers.trial, answers.judge)
    )
    for place, code in enumerate(present):
        entry = Entry(name_of(results, party), measures, place)
        counts = {"Judges": judges[place] if party.kind == POOL else 1, "Trials": trials[place]}
        yield (
            code,
            {
                "Attribute": name,
                "Value": attribute.labels[code],
                "Judge": entry.name,
                **counts,
                **entry.cells(),
            },
        )
