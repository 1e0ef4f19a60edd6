from argparse import ArgumentParser, Namespace

from hasr.jobs.broker import LANES
from hasr.jobs.worker import WorkerProcess
from hasr.serving import supervise, worker_commands


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--lane", choices=LANES, help="run a single process, for only this kind of job")


def run(options: Namespace) -> None:
    if options.lane:
        WorkerProcess([options.lane]).serve()
    else:
        supervise(worker_commands(), lambda: print("Waiting for jobs.", flush=True))
