"""The Django project and the `hasr` command."""
