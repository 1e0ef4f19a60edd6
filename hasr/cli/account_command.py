from argparse import ArgumentParser, Namespace

from axes.utils import reset as lift_lockout

from hasr.accounts.models import User
from hasr.accounts.passwords import issue_password
from hasr.serving import migrate


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name")
    parser.add_argument("--role", choices=User.Role.values, help="a new account is an admin unless you say")


def run(options: Namespace) -> None:
    migrate()
    password = issue_password(options.name, options.role)
    lift_lockout(username=options.name.lower())
    print(f"Sign in as {options.name} with password {password}")
