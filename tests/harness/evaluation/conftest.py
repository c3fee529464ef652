import os

import pytest

from reorient.harness import client
from tests.harness.evaluation.rig import Rig, answering, gets_lost, item
from tests.scripted_judge import scripted_judge  # noqa: F401 - an autouse fixture
from tests.upstream import Upstream


@pytest.fixture
def rig(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(client, "FIRST_BACKOFF", 0.001)
    for name in [name for name in os.environ if name.startswith(("REORIENT_", "OPENAI_"))]:
        monkeypatch.delenv(name)
    with Upstream(answering(gets_lost)) as upstream:
        rig = Rig(upstream, tmp_path)
        rig.items(item("Beth"), item("Noor"))
        yield rig
