"""A short run of the simulations in `python -m benchmarks statistics`."""

import pytest

from benchmarks.statistics import simulations as sim


@pytest.mark.parametrize(
    ("design", "judge"),
    [(sim.SMALL, sim.STRONG_MACHINE), (sim.LARGE, sim.MACHINE), (sim.SMALL_CROWD, sim.PEOPLE)],
)
def test_intervals_cover(design, judge):
    figure = sim.coverage_of(design, judge, 80)
    assert not figure.missed, str(figure)


@pytest.mark.parametrize("design", [sim.LARGE, sim.CROWD])
def test_equal_judges_are_seldom_called_different(design):
    figure = sim.false_differences_in(design, 200)
    assert not figure.missed, str(figure)
