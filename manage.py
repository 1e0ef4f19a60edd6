#!/usr/bin/env python3
"""The `hasr` commands, plus Django's own (`makemigrations`, `check`, `shell`)."""

import sys
from importlib import import_module

from hasr.cli import COMMANDS, main, set_up_django

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] in {*COMMANDS, "-h", "--help"}:
        main()
    else:
        set_up_django()
        import_module("django.core.management").execute_from_command_line()
