"""`released/` holds models that HASR 0.1.0 trained on the invented background, and their scores."""

import json
from pathlib import Path

import numpy as np
import pytest

from engine.systems.catalogue import load_model

RELEASED = Path(__file__).parent / "released"
SCORES = json.loads((RELEASED / "scores.json").read_text())


@pytest.mark.parametrize("system", SCORES)
def test_a_model_of_format_1_keeps_its_scores_and_says_how_far_to_trust_them(system, strangers, tmp_path):
    load_model(RELEASED / f"{system}.npz").save(tmp_path / "again.npz")
    for model in (load_model(RELEASED / f"{system}.npz"), load_model(tmp_path / "again.npz")):
        llrs = model.score_matrix([own[0] for own in strangers], [own[1] for own in strangers])
        np.testing.assert_allclose(llrs, SCORES[system], atol=0.02)
        assert model.caveat.count("calibrated by HASR 0.1") == 1
