import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reorient.errors import DataError
from reorient.judge import Question
from reorient.judge.weights import SHIPPED, Weights
from tests.scripted_judge import SHIPPED as JUDGE
from training import probe


def test_the_weights_were_fitted_to_todays_features():
    """If this fails after a change to the features, run `python -m training.fit`."""
    np.testing.assert_allclose(probe.probe(JUDGE), json.loads(probe.EXPECTED.read_text()), atol=0.005)


def test_weights_of_another_version_are_refused(tmp_path):
    with np.load(SHIPPED) as arrays:
        np.savez(tmp_path / "newer.npz", **{**arrays, "version": 99})
    with pytest.raises(DataError, match="version 99"):
        Weights.load(tmp_path / "newer.npz")


@given(st.text(), st.lists(st.tuples(st.text(), st.text()), min_size=1, max_size=6))
def test_any_text_gets_probabilities(system_prompt, exchanges):
    [judgements] = JUDGE.judge(
        [Question(JUDGE.read_system(system_prompt), [], *zip(*exchanges, strict=True))]
    )
    assert len(judgements) == len(exchanges)
    for number, found in enumerate(judgements):
        assert sum(found.relations) == pytest.approx(1, abs=0.001)
        assert all(0 <= each <= 1 for each in (*found.relations, found.done, found.start_probability))
        assert 0 <= found.request_start <= number
