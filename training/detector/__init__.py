"""The speech detector's training: sources, synthetic sounds, mixed scenes and the fit."""
