import hashlib
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from reorient.harness.selection import Selection
from reorient.harness.suite import KINDS, REQUESTS, SCENARIOS, generate
from reorient.harness.tasks import get_task, load_instructions

ROOT = Path(__file__).parents[3]
SUITE = generate(1, 20 * len(KINDS))


def of_kind(kind):
    return [instruction for instruction in SUITE if instruction.group == kind]


def test_a_seed_gives_the_same_suite_in_another_process():
    code = (
        "import json; from reorient.harness.suite import generate;"
        "print(json.dumps([each.to_record() for each in generate(1, 56)]))"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert json.loads(printed) == [instruction.to_record() for instruction in SUITE[:56]]


def test_another_seed_gives_other_instructions_under_other_ids():
    other = generate(2, len(SUITE))
    assert not {each.task_id for each in other} & {each.task_id for each in SUITE}
    assert len({each.shards for each in other} & {each.shards for each in SUITE}) < len(SUITE) / 50


@pytest.mark.parametrize("count", [0, 1, 5, 14, 33, 60])
def test_any_prefix_is_balanced(count):
    prefix = generate(1, count)
    assert prefix == SUITE[:count]
    counts = Counter(instruction.group for instruction in prefix)
    assert max(counts[kind] for kind in KINDS) - min(counts[kind] for kind in KINDS) <= 1
    assert sum(counts[kind] for kind in SCENARIOS) >= count // 2


def test_the_instructions_of_the_first_release_keep_their_ids_and_words():
    records = [each.to_record() for each in generate(2, 400) if each.group in KINDS[:14]]
    digest = hashlib.sha256(json.dumps(records).encode()).hexdigest()
    assert digest == "eef00e529a8aa33ebd05110b84de7c68c55daef27d97aa876aacf875c2f7adf8"


def test_the_published_ids_are_found_with_the_published_flags(tmp_path):
    published = Path(__file__).with_name("released_ids.txt").read_text().splitlines()
    wanted = [line for line in published if line.startswith("builtin/")]
    (tmp_path / "ids.txt").write_text("\n".join(wanted))
    found = Selection(suite_size=70, seed=2, ids=tmp_path / "ids.txt").instructions()
    assert sorted(each.task_id for each in found) == sorted(wanted)
    assert len(wanted) == 60


def runs_of_six_words(text):
    words = re.findall(r"\w+", text.casefold())
    return {" ".join(words[at : at + 6]) for at in range(len(words) - 5)}


def test_the_scenarios_share_no_run_of_six_words_with_the_chats_that_the_judge_is_fitted_on():
    files = list((ROOT / "training/chats").glob("*.txt"))
    fitted = set().union(*(runs_of_six_words(file.read_text("utf-8")) for file in files))
    assert len(fitted) > 10_000
    ours = set()
    for instruction in generate(2, 100 * len(KINDS)):
        if instruction.group in SCENARIOS:
            texts = [text for shard in instruction.shards for text in (shard.text, shard.reply or "")]
            ours.update(*map(runs_of_six_words, [instruction.fields["system"], *texts]))
    assert sorted(ours & fitted) == []


def test_no_instruction_repeats():
    assert len({instruction.fields["full"] for instruction in SUITE}) == len(SUITE)


@pytest.mark.parametrize("kind", KINDS)
def test_wording_varies_and_no_template_shows(kind):
    instructions = of_kind(kind)
    assert len({instruction.shards[0].text for instruction in instructions}) >= 5
    for instruction in instructions:
        for text in (instruction.fields["full"], *(shard.text for shard in instruction.shards)):
            assert text == text.strip() != ""
            assert not set(text) & set("<>|")


@pytest.mark.parametrize("kind", REQUESTS)
def test_a_request_has_three_to_five_live_turns(kind):
    for instruction in of_kind(kind):
        assert 3 <= len(instruction.shards) <= 5
        assert not any(shard.reply for shard in instruction.shards)
        assert not get_task(instruction.task).last_reply_only


@pytest.mark.parametrize("kind", SCENARIOS)
def test_a_scenario_keeps_its_order_and_is_judged_on_a_live_last_reply(kind):
    for instruction in of_kind(kind):
        task = get_task(instruction.task)
        assert task.fixed_order
        assert task.last_reply_only
        assert instruction.shards[-1].reply is None


def test_concat_holds_everything_that_a_scenario_scripts():
    for instruction in SUITE:
        prompt = get_task(instruction.task).concat_prompt(instruction)
        assert all(shard.text in prompt and (shard.reply or "") in prompt for shard in instruction.shards)


def test_a_saved_suite_reads_back_the_same(tmp_path):
    path = tmp_path / "suite.json"
    path.write_text(json.dumps([instruction.to_record() for instruction in SUITE]))
    assert [each.to_record() for each in load_instructions(path)] == [each.to_record() for each in SUITE]
