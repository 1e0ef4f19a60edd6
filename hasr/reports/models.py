"""Each part keeps its own models. Django looks for them here."""

from hasr.reports.api.models import Entry, Token
from hasr.reports.protocol.models import Statement

__all__ = ["Entry", "Statement", "Token"]
