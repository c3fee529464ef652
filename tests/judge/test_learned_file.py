import json
import zlib
from dataclasses import replace

import numpy as np
import pytest

from reorient.engine import Engine
from reorient.errors import SettingsError
from reorient.judge import Question, features, load_judge
from reorient.judge.adapter import adapter_inputs
from reorient.judge.adapter_file import read_adapter, to_json
from reorient.judge.learned import LearnedJudge
from reorient.judge.loading import base_judge
from reorient.judge.ngrams import BUCKETS
from reorient.settings import Policy
from reorient.settings.experiment import Experiment
from tests.chats import APPLES, chat
from tests.judge_files import judge_content, write_judge

LOST = chat(*APPLES[:3])
PAID = ("Send 50 euros to Ana.", "Done: 50 euros were sent to Ana.", "And 20 to Tom.")
NOTHING_DONE = {"done": 1}


def judgement(judge, texts=APPLES[:3]):
    first, reply, second = texts
    return judge.judge([Question(judge.read_system(""), [], ["", reply], [first, second])])[0][1]


def spelled(numbers):
    return " ".join(f"{round(number, 2):g}" for number in numbers)


def test_the_setting_loads_the_correction_and_the_thresholds(tmp_path, caplog):
    path = write_judge(tmp_path / "judge.json", thresholds={"recap": 0.55, "consolidate": 1.1})
    engine = Engine(Policy(judge=path, thresholds=NOTHING_DONE))
    assert engine.policy.thresholds.recap == 0.55
    assert engine.prepare(LOST).action == "recap"
    assert not caplog.records


def test_a_threshold_in_the_settings_overrides_the_files(tmp_path):
    path = write_judge(tmp_path / "judge.json", thresholds={"recap": 0.55})
    assert Engine(Policy(judge=path, thresholds={"recap": 0.97})).policy.thresholds.recap == 0.97


def test_each_variant_of_an_experiment_may_name_its_own_file(tmp_path):
    variants = {letter: {"judge": write_judge(tmp_path / letter, letter)} for letter in "AN"}
    policies = Experiment(name="judges", control="N", variants=variants).policies(
        Policy(thresholds=NOTHING_DONE)
    )
    assert {name: Engine(policy).prepare(LOST).changed for name, policy in policies.items()} == {
        "A": True,
        "N": False,
    }


def test_a_file_can_raise_the_probability_of_a_completed_action_and_never_lower_it(tmp_path):
    done = {
        shift: judgement(load_judge(write_judge(tmp_path / "judge.json", done=shift))[0], PAID).done
        for shift in (-100, 0, 100)
    }
    assert 0 < done[-100] == done[0] == judgement(base_judge(), PAID).done
    assert judgement(load_judge(write_judge(tmp_path / "judge.json", done=100))[0]).done == 1


def test_a_file_from_other_weights_opens_with_a_warning_and_lowers_no_threshold(tmp_path, caplog):
    path = write_judge(tmp_path / "judge.json", base="older", thresholds={"recap": 0.5, "consolidate": 0.99})
    engine = Engine(Policy(judge=path, thresholds=NOTHING_DONE))
    assert engine.policy.thresholds.recap == Policy().thresholds.recap
    assert engine.policy.thresholds.consolidate == 0.99
    assert engine.prepare(LOST).changed
    assert "reorient learn --labelled" in caplog.text


def test_later_weights_of_another_size_get_half_of_the_correction(tmp_path):
    adapter = read_adapter(tmp_path / write_judge(tmp_path / "judge.json", bias=[2, 0, 0, 0, 0, 0, 0]))
    weights = base_judge().weights
    network = weights.relation
    undecided = replace(network, hidden=network.hidden[:, :1], hidden_bias=network.hidden_bias[:1])
    undecided = replace(undecided, output=0 * network.output[:1], output_bias=0 * network.output_bias)
    relations = judgement(adapter.over(LearnedJudge(replace(weights, relation=undecided)))).relations
    assert relations.adds / relations.starts_new == pytest.approx(np.e, rel=0.01)


def test_the_inputs_that_stored_files_rely_on_keep_their_meaning():
    """If this fails, every file that users have is misread. Append new inputs, or add a version."""
    ngrams = replace(base_judge().weights.ngrams, rarity=bytes([5]) * BUCKETS)
    turns = ["What do 3 pallets to Lyon cost?", "Make it 4 pallets to Lyon (780 kg),\nand book. 急ぎです"]
    replies = ["", "About £612 for 3 pallets, in 4 days. Shall I book?"]
    _, case = ngrams.read([Question((), [], replies, turns)])
    inputs = adapter_inputs(np.arange(7, dtype=np.float32), case.reading, case.reply)
    dense = inputs.dense.tolist()
    overlaps, shape = dense[7 : 7 + features.OVERLAPS], dense[7 + features.OVERLAPS :]
    assert zlib.crc32(np.sort(inputs.ngrams).astype("<u4").tobytes()) == 4082535234
    assert spelled(overlaps[:16]) == "0.21 0.37 0 0.14 0.63 1.39 2.48 1.79 1.1 2.3 0.35 0.21 2.48 1.79 0 0"
    assert spelled(overlaps[16:31]) == "0 0 0 0 0 0.69 1.1 0.69 0.37 1.1 0 0 1.1 0.22 0.13"
    assert spelled(shape[:10]) == "3.93 2.71 0.69 1.1 0 0 0 0 1.1 4.67"


def test_a_file_is_written_as_it_was_read(tmp_path):
    row = [0.5, -1.25, 0, 0, 0, 0, 2]
    dense = {"logits": [row], "overlaps": [row, row], "shape": []}
    path = tmp_path / write_judge(
        tmp_path / "one.json", dense=dense, buckets={"7": row}, thresholds={"recap": 0.6}
    )
    written = json.loads(to_json(read_adapter(path)))
    rows = {name: [each for each in group if any(each)] for name, group in written["dense"].items()}
    assert {**written, "dense": rows} == json.loads(path.read_text())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        (b"", "is no file from"),
        (b"\x80\x04\x95pickle", "is no file from"),
        (b'{"messages": []}', "format"),
        ({"version": 2, "bias": "changed"}, "upgrade reorient"),
        ({"bias": [0, 0]}, "bias"),
        ({"bias": [float("nan")] * 7}, "bias"),
        ({"buckets": {str(BUCKETS): [0] * 7}}, "buckets"),
        ({"thresholds": {"done": 1}}, "thresholds"),
    ],
)
def test_a_wrong_file_is_refused_at_the_start_with_its_cause(tmp_path, content, cause):
    path = tmp_path / "judge.json"
    if content is not None:
        path.write_bytes(
            content if isinstance(content, bytes) else json.dumps(judge_content(**content)).encode()
        )
    with pytest.raises(SettingsError, match=cause):
        Engine(Policy(judge=str(path)))
