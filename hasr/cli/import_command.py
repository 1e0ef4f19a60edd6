from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine.errors import InputError
from engine.formats.archives import archive_stem
from engine.formats.cells import channel
from engine.formats.layouts import FORMATS
from hasr.cli.assignments import assignment
from hasr.cli.progress_bar import progress_bar
from hasr.cli.stored import find_stored
from hasr.corpus.models import Collection
from hasr.serving import migrate
from hasr.trials.importing import steps
from hasr.trials.importing.choices import DOUBTS, Choices
from hasr.trials.importing.draft import Draft
from hasr.trials.importing.paths import commit, open_draft
from hasr.trials.models import Judge, TrialSet


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("kind", choices=steps.PLANNERS)
    add("path", type=Path, help="a folder, an archive or a table")
    add("--name", default="", help="by default the file's name")
    add("--set", help="the set, by number or name, that a key or scores are for")
    add("--check", action="store_true", help="only show how it is read")
    add("--accept", action="append", default=[], choices=DOUBTS, help="import in spite of this")
    add = parser.add_argument_group("which file is which, where it is not evident").add_argument
    add("--table", default="", help="the trial list, key or scores")
    add("--key", default="", help="a key that is apart from the trial list")
    add(
        "--recordings", action="append", default=[], help="a table, a wav.scp, librispeech, speakers or files"
    )
    add("--enrolments", action="append", default=[], help="a .trn, utt2spk or enrolment table")
    add("--collection", help="a stored collection, by number or name, whose recordings the trials name")
    add = parser.add_argument_group("how to read it").add_argument
    add("--format", default="", choices=FORMATS, metavar="FORMAT", help=", ".join(FORMATS))
    add("--column", action="append", default=[], type=assignment, metavar="ROLE=HEADING")
    add(
        "--keep",
        action="append",
        default=[],
        type=assignment,
        metavar="HEADING=VALUE",
        help="only such rows",
    )
    add("--channel", type=channel, help="A or B, for files whose channels differ and that have none named")
    add(
        "--same",
        action="extend",
        nargs="+",
        default=[],
        metavar="VALUE",
        help="ratings or words that mean same",
    )
    add("--threshold", type=float, help="decide same from this score on")
    add("--reverse", action="store_true", help="lower scores mean same")
    add("--score-kind", default="", choices=Judge.ScoreKind.values)
    add("--judge-kind", default="", choices=Judge.Kind.values)


def run(options: Namespace) -> None:
    migrate()
    if options.kind == "key" and not options.set:
        raise InputError("Say which set the key is for, with --set.")
    if options.set and options.kind not in ("key", "scores"):
        raise InputError("--set is for a key or scores; a set's trials and audio never change.")
    trial_set = find_stored(TrialSet, options.set) if options.set else None
    with (
        progress_bar() as progress,
        open_draft(options.kind, options.path, _choices(options), trial_set, progress) as draft,
    ):
        plan = steps.read(options.kind, draft)
        _show(draft)
        if obstacles := draft.obstacles():
            ways = [f"{DOUBTS[kind][1]}: --accept {kind}" for kind in draft.open_doubts()]
            raise InputError("\n".join([*map(str, obstacles), *ways]))
        if not options.check:
            result = commit(draft, plan, None, progress)
            print(f"Imported into {result._meta.verbose_name} {result.pk}, “{result}”.")


def _choices(options: Namespace) -> Choices:
    def located(name: str) -> str:
        """A name is one inside the archive or folder, unless it leads to a file from here."""
        here = Path(name).is_file() and not archive_stem(options.path.name)
        return str(Path(name).absolute()) if here and not (options.path / name).is_file() else name

    keep: dict[str, list[str]] = {}
    for heading, value in options.keep:
        keep.setdefault(heading, []).append(value)
    alike = (
        "name",
        "accept",
        "format",
        "channel",
        "same",
        "threshold",
        "reverse",
        "score_kind",
        "judge_kind",
    )
    return Choices(
        table=located(options.table),
        key=located(options.key),
        corpora=[*map(located, options.recordings)],
        enrolments=[*map(located, options.enrolments)],
        collection=find_stored(Collection, options.collection).pk if options.collection else None,
        columns=dict(options.column),
        recording_columns=dict(options.column) if options.kind == "collection" else {},
        keep=keep,
        **{name: getattr(options, name) for name in alike},
    )


def _show(draft: Draft) -> None:
    for table in draft.tables.values():
        print(f"{table['file']}: {table['description']}")
        print("  " + ", ".join(f"{role}={heading}" for heading, role in table["columns"] if role))
    for fact, value in draft.facts.items():
        print(f"{fact}: {value}")
