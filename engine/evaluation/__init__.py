"""Metrics, calibration, fusion, uncertainty and trial selection."""
