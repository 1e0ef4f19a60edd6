"""Writing the download. Everything in it comes from one reading of the results."""

import json
from collections import Counter
from dataclasses import asdict, astuple
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from django.conf import settings
from django.template.loader import render_to_string
from django.utils.text import slugify

from engine.progress import Progress, silent, stage
from hasr.reports.api.records import measured, trial_records
from hasr.reports.bundle import facts, tables
from hasr.reports.bundle.anonymity import LEAST_SHARING, anonymous
from hasr.reports.controls import caveats
from hasr.reports.findings.registry import SECTIONS, VIEWS
from hasr.reports.judgements import judgement_header, judgement_rows
from hasr.reports.protocol.material import load_material
from hasr.reports.protocol.report import describe_protocol
from hasr.reports.rendering import csv_pieces, finding_html, render
from hasr.reports.results.loading import Results

FIGURE_FORMATS = ("svg", "pdf", "png")
MOST_PRINTED_ROWS = 20  # a longer table is mostly the points of its figure, and is left to the CSV
STYLESHEETS = ("hasr.css", "reports/reports.css", "reports/protocol.css", "reports/bundle.css")


def write_bundle(results: Results, target: Path | IO[bytes], progress: Progress = silent) -> None:
    results = anonymous(results)
    material = load_material(results)
    manifest, descriptions = facts.manifest(material), facts.descriptions(material)
    with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        progress(0, "Writing tables")
        _add_table(archive, "tables/judgements.csv", (judgement_header(results), judgement_rows(results)))
        _add_table(archive, "tables/trials.csv", tables.trials_table(results))
        _add_table(archive, "tables/recordings.csv", tables.recordings_table(material))
        _add_table(archive, "tables/judges.csv", tables.judges_table(results))
        _add_table(archive, "tables/exclusions.csv", tables.exclusions_table(results))
        measures = _add_scores(archive, results.keyed, stage(progress, 0.05, 0.2))
        context = {
            "trial_set": results.trial_set,
            "sections": _add_findings(archive, results, stage(progress, 0.2, 1)),
            "protocol": describe_protocol(material),
            "descriptions": descriptions,
            "results": results,
            "filters": results.filters,
            "lead": VIEWS["lead"].find(results).sentence,
            "caveats": caveats(results),
            "exclusions": Counter(judge.excluded_because for judge in results.excluded).most_common(),
            "manifest": manifest,
            "least_sharing": LEAST_SHARING,
            "command": measures and _metrics_command(str(measures[0]["table"]), results),
            "stylesheet": "\n".join(
                (settings.ASSETS_DIR / "static" / name).read_text("utf-8") for name in STYLESHEETS
            ),
        }
        for number, (title, sections) in enumerate(descriptions, 1):
            text = render_to_string("reports/bundle/system.txt", {"title": title, "sections": sections})
            archive.writestr(f"systems/{number}-{file_stem(title)}.txt", text)
        archive.writestr("measures.json", json.dumps(measures, indent=1, allow_nan=False))
        archive.writestr("manifest.json", json.dumps(manifest, indent=1))
        for name in "report.html", "README.txt":
            archive.writestr(name, render_to_string(f"reports/bundle/{name}", context))


def file_stem(name: str) -> str:
    return slugify(name)[:60] or "unnamed"


def _metrics_command(table: str, results: Results) -> str:
    cost = results.filters.own_cost
    return " ".join(["hasr metrics", table, *(["--cost", *map(str, astuple(cost))] if cost else [])])


def _add_table(archive: ZipFile, name: str, table: tables.Tidy) -> None:
    with archive.open(name, "w", force_zip64=True) as file:
        file.writelines(csv_pieces(*table))


def _add_scores(archive: ZipFile, results: Results, progress: Progress) -> list[dict[str, object]]:
    """A score file for each party, and the measures that `hasr metrics` gives for it."""
    records = trial_records(results, 0, len(results.trials))
    names = np.array([(record.trial, record.enrol, record.test) for record in records], object)
    measures: list[dict[str, object]] = []
    for number, party in enumerate(results.shown):
        progress(number / len(results.shown), f"Measuring {party.name}")
        table = f"scores/{file_stem(party.name)}-{party.key}.csv"
        _add_table(archive, table, tables.scores_table(party, names))
        measures.append({"table": table, **asdict(measured(party, results))})
    return measures


def _add_findings(archive: ZipFile, results: Results, progress: Progress) -> dict[str, list[str]]:
    """Each view's figures and table. Gives the HTML of those that apply, under their sections' titles."""
    sections: dict[str, list[str]] = {}
    for number, view in enumerate(VIEWS.values()):
        progress(number / len(VIEWS), view.title)
        finding = view.find(results)
        if finding.table:
            _add_table(
                archive, f"figures/{view.slug}.csv", (finding.table.header(), finding.table.flat_rows())
            )
        for format in FIGURE_FORMATS if finding.draw else ():
            archive.writestr(f"figures/{view.slug}.{format}", render(view, finding, results, format))
        if finding.table and view.slug != "lead":
            printed = view.table_first or finding.table.size <= MOST_PRINTED_ROWS
            html = finding_html(view, finding, results, standalone=True, part=None if printed else slice(0))
            sections.setdefault(SECTIONS[view.section], []).append(html)
    return sections
