"""Gaussian mixtures: statistics, training, adaptation and scoring."""
