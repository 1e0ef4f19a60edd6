"""The Django project and the `hasr` command."""

__version__ = "0.1.0"
