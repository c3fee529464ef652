import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from reorient.errors import DataError
from reorient.judge import Question
from reorient.judge.weights import SHIPPED, Weights
from tests.chats import APPLES, essay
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


TEXTS = st.sampled_from([*APPLES, "", "Make it shorter.", "已下单。", essay("parties", 40)])


@given(st.lists(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=7), min_size=1, max_size=4), st.data())
def test_a_judgement_does_not_depend_on_what_is_judged_with_it(chats, data):
    questions, expected = [], []
    for exchanges in chats:
        system, alone = JUDGE.read_system(data.draw(TEXTS)), []
        for reply, turn in exchanges:
            alone += JUDGE.judge([Question(system, alone, [reply], [turn])])[0]
        known = data.draw(st.integers(0, len(exchanges) - 1))
        questions.append(Question(system, alone[:known], *zip(*exchanges[known:], strict=True)))
        expected.append(alone[known:])
    assert list(map(in_full, JUDGE.judge(questions))) == list(map(in_full, expected))


def in_full(judgements):
    return [(structs.replace(each, notes=None), each.notes.scores.tobytes()) for each in judgements]


def test_the_texts_with_the_most_ngrams_are_scored():
    text = "İ" * 5000
    assert len(text.lower()) == 2 * len(text)
    [[_, second]] = JUDGE.judge([Question(JUDGE.read_system(text), [], ["", text], [text, text])])
    assert sum(second.relations) == pytest.approx(1, abs=0.001)
