import argparse
from pathlib import Path

from engine.errors import InputError
from engine.formats.recordings import read_recordings
from engine.systems.catalogue import CONDITIONS, SYSTEMS, recipe_for, train
from engine.systems.conditions import overrides_for
from hasr.cli.progress_bar import progress_bar
from hasr.cli.results import as_lines, check_destination
from hasr.folders import cache_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "systems:\n" + "\n".join(f"  {name:<19}{each.summary}" for name, each in SYSTEMS.items())
    parser.add_argument(
        "system", metavar="SYSTEM", help="a system below, or UWS1, UWS2 or UWS3 with --condition"
    )
    parser.add_argument(
        "--background", type=Path, metavar="RECORDINGS", help="a recordings table with speakers"
    )
    parser.add_argument(
        "--calibrate-on",
        type=Path,
        action="append",
        default=[],
        metavar="RECORDINGS",
        help="a table of another kind of speech, with speakers, for calibration only; may be repeated",
    )
    parser.add_argument("--out", type=Path, metavar="MODEL", help="the model file to write")
    parser.add_argument(
        "--condition", type=str.lower, choices=CONDITIONS, metavar="NAME", help="such as 1conv4w-10sec4w"
    )
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="override a setting")
    parser.add_argument(
        "--settings", action="store_true", help="list the system's settings, and train nothing"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--caveat", default="", metavar="TEXT", help="a credit or warning to show with every result"
    )


def run(options: argparse.Namespace) -> None:
    system, overrides = chosen_system(options.system, options.condition)
    overrides |= {name: value for name, _, value in (each.partition("=") for each in options.set)}
    recipe = recipe_for(system, overrides)
    if options.settings:
        for each in recipe.options():
            choices = f" ({', '.join(each.choices)})" if each.choices else ""
            print(f"{f'{each.name}={each.default}':<26} {each.help}{choices}")
        return
    if not (options.out and (options.background or system == "embedding")):
        raise InputError("training needs --background and --out")
    check_destination(options.out, [options.background, *options.calibrate_on])
    background = read_recordings(options.background) if options.background else []
    corpora = [read_recordings(table) for table in options.calibrate_on]
    with progress_bar() as progress:
        model = train(
            system,
            background,
            overrides=overrides,
            seed=options.seed,
            corpora=corpora,
            cache=cache_folder(),
            progress=progress,
        )
    model = model.with_caveat(options.caveat)
    model.save(options.out)
    print(as_lines(model.describe()))


def chosen_system(name: str, condition: str | None) -> tuple[str, dict[str, str]]:
    if name.upper() not in ("UWS1", "UWS2", "UWS3"):
        return name.lower(), overrides_for(condition, name.lower()) if condition else {}
    if not condition:
        raise InputError(f"{name} needs --condition, one of {', '.join(CONDITIONS)}")
    if not (submission := CONDITIONS[condition].get(name.upper())):
        raise InputError(f"{condition} has only {' and '.join(CONDITIONS[condition])}")
    return submission.system, dict(submission.overrides)
