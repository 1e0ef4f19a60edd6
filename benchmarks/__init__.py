"""Measurements beside peers and targets: `python -m benchmarks NAME`."""
