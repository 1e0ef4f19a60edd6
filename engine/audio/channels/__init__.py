"""Simulated channels: rooms, noise and telephones, for augmenting training data and deriving collections."""

from engine.audio.channels.condition import NOISES, TELEPHONES, Condition, apply_condition

__all__ = ["NOISES", "TELEPHONES", "Condition", "apply_condition"]
