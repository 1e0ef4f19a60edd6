from argparse import ArgumentParser, Namespace

from django.conf import settings

from engine.errors import InputError
from hasr.accounts.models import User
from hasr.accounts.passwords import issue_password
from hasr.serving import migrate, serve


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--host", default="127.0.0.1", help="the address to bind; others need HASR_URL")
    parser.add_argument("--no-worker", action="store_true", help="when workers run elsewhere")


def run(options: Namespace) -> None:
    if options.host not in ("127.0.0.1", "localhost", "::1") and not settings.PUBLIC_URL:
        raise InputError("Set HASR_URL to the address that visitors will type, such as http://lab-pc:8000.")
    migrate()

    def greet() -> None:
        print(f"HASR is at {settings.PUBLIC_URL or f'http://127.0.0.1:{options.port}'}/")
        print(f"Its data is in {settings.DATA_DIR}", flush=True)
        if not User.objects.exists():
            print(f"Sign in as admin with password {issue_password('admin')}", flush=True)

    serve(options.host, options.port, greet, with_worker=not options.no_worker)
