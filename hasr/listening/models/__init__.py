from hasr.listening.game.models import Game, Round, Vote
from hasr.listening.models.listeners import Listener, Response
from hasr.listening.models.studies import Consent, Group, Study

__all__ = ["Consent", "Game", "Group", "Listener", "Response", "Round", "Study", "Vote"]
