import json
from importlib import resources

import pytest

from reorient.ledger.linear import LinearModel, load_model

WEIGHTS = sorted((resources.files("reorient.ledger") / "weights").iterdir(), key=lambda file: file.name)


def test_each_label_gets_the_sum_of_its_own_weights():
    model = LinearModel(
        {
            "a": {"bias": {"": -0.5}, "words": {"x": -500.0, "y": 0.001}},
            "b": {"bias": {"": 0.0}, "words": {"x": 500.0}},
            "c": {"bias": {"": 0.25}, "words": {"y": -1.0, "z": 7.0}},
        }
    )
    assert model.scores({"words": ["x", "y", "y", "unknown"]}) == {"a": -500.498, "b": 500.0, "c": -1.75}


@pytest.mark.parametrize("file", WEIGHTS, ids=lambda file: file.name)
@pytest.mark.parametrize("sign", [1, -1])
def test_the_most_extreme_score_of_a_shipped_model_fits_its_lane(file, sign):
    model = load_model(file.name.removesuffix(".json"))
    for label, groups in json.loads(file.read_bytes()).items():
        bias = groups.pop("bias")[""]
        features = {group: [f for f in table if table[f] * sign > 0] for group, table in groups.items()}
        # The words that lead into a turn may repeat, up to 40 times.
        if lead := features.get("lead"):
            lead += [max(lead, key=lambda word: abs(groups["lead"][word]))] * 40
        expected = bias + sum(groups[group][f] for group, found in features.items() for f in found)
        assert model.scores(features)[label] == pytest.approx(expected, abs=0.5)
