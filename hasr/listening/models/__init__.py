from hasr.listening.models.listeners import Listener, Response
from hasr.listening.models.studies import Consent, Group, Study

__all__ = ["Consent", "Group", "Listener", "Response", "Study"]
