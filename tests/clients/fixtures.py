"""Fixtures for the tests of every way in."""

import os

import pytest

from reorient.middleware.proxy import create_app
from reorient.settings import Settings
from tests.clients.strict_upstream import StrictUpstream
from tests.conftest import SHARED_DATA
from tests.scripted_judge import scripted_judge
from tests.upstream import serving

__all__ = ["own_settings", "provider", "proxy", "scripted_judge", "shared_provider"]

SPEC = SHARED_DATA / "wire" / "openapi.json"


@pytest.fixture(scope="module")
def shared_provider():
    with StrictUpstream(SPEC if SPEC.exists() else None) as upstream:
        yield upstream


@pytest.fixture
def provider(shared_provider):
    """A strict upstream. A test fails if it refused a request, which our resend would otherwise hide."""
    for seen in ("requests", "script", "refusals", "prompts"):
        getattr(shared_provider, seen).clear()
    yield shared_provider
    assert shared_provider.refusals == []


@pytest.fixture(scope="module")
def proxy(shared_provider):
    """The origin of a proxy in front of `provider`."""
    with serving(create_app(Settings(upstream=shared_provider.url, record=False, strict=True))) as origin:
        yield origin


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    """The wrapper reads the working directory and the environment."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith("REORIENT_"):
            monkeypatch.delenv(name)
