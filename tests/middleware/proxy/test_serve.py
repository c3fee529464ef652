"""The command, in a process of its own."""

import asyncio
import http.client
import json
import logging
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from reorient.errors import SettingsError
from reorient.middleware.proxy import app
from reorient.middleware.proxy.log_queue import MAX_WAITING, LogQueue
from reorient.middleware.proxy.server import listen
from tests.middleware.proxy.rig import Command, body, running
from tests.upstream import events, open_stream, say, wait_until


@pytest.mark.parametrize("workers", [1, 2])
def test_it_serves_reloads_and_lets_open_streams_finish_after_sigterm(upstream, tmp_path, workers):
    released = threading.Event()

    async def held(request, seen):
        if not seen.json.get("stream"):
            return await say(request, seen)
        response = await open_stream(request)
        await response.write(events()[0])
        while not released.is_set():
            await asyncio.sleep(0.01)
        await response.write(b"".join(events()[1:]))
        return response

    def refuses_connections():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", proxy.port)) != 0

    upstream.handler = held
    (tmp_path / "reorient.toml").write_text('strategy = "off"\nworkers = 7')
    environment = {"REORIENT_UPSTREAM": upstream.url, "REORIENT_STRATEGY": "snowball"}
    with Command(tmp_path, "--workers", str(workers), environment=environment) as proxy:
        assert [proxy.chat().action for _ in range(6)] == ["snowball"] * 6
        counts = r"^reorient_requests_total\S* (\S+)"
        wait_until(
            lambda: sum(map(float, re.findall(counts, proxy.get("/metrics").body.decode(), re.M))) == 6
        )
        (tmp_path / "reorient.toml").write_text("enabled = false")
        proxy.process.send_signal(signal.SIGHUP)
        wait_until(lambda: proxy.get("/healthz").json["mode"] == "disabled")

        with proxy.sending(body(stream=True)) as connection:
            response = connection.getresponse()
            proxy.process.terminate()
            wait_until(refuses_connections)
            released.set()
            assert response.read() == b"".join(events())
        assert proxy.process.wait(60) == 0

    assert proxy.log.count("POST /v1/chat/completions status=200") == 7
    assert not re.search("Mia|Traceback|ERROR", proxy.log)
    with closing(sqlite3.connect(tmp_path / "reorient.db")) as store:
        assert store.execute("select count(*) from reorient_events").fetchone() == (7,)


def _workers_of(proxy):
    pid = proxy.process.pid
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [int(child) for child in children if b"spawn_main" in Path(f"/proc/{child}/cmdline").read_bytes()]


@pytest.mark.skipif(not os.path.exists("/proc/thread-self/children"), reason="finds workers through /proc")
def test_a_worker_replaced_while_the_file_is_broken_gets_the_last_good_settings(upstream, tmp_path):
    file = tmp_path / "reorient.toml"
    file.write_text('strategy = "snowball"\napi_keys = ["revoked"]\nrecord = false')
    with Command(tmp_path, "--workers", "2", "--upstream", upstream.url) as proxy:
        assert proxy.chat(headers={"api-key": "revoked"}).action == "snowball"
        file.write_text('strategy = "snowball"\napi_keys = ["new"]\nrecord = false\nenabled = false')
        wait_until(lambda: proxy.get("/healthz").json["mode"] == "disabled")
        file.write_text("enabled = ")
        wait_until(lambda: proxy.get("/healthz").json["settings"] == "stale")

        first_workers = _workers_of(proxy)
        assert len(first_workers) == 2
        for pid in first_workers:
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: proxy.log.count("starting another") == 2)

        assert proxy.chat(headers={"api-key": "revoked"}).status == 401
        got = proxy.chat(headers={"api-key": "new"})
        assert (got.status, got.action) == (200, "none")
        assert proxy.get("/healthz").json["settings"] == "stale"
        file.write_text('strategy = "snowball"\nrecord = false')
        wait_until(lambda: proxy.chat().action == "snowball")


def test_reaching_the_shutdown_timeout_logs_one_line_and_keeps_every_event(upstream, tmp_path):
    async def endless(request, seen):
        if seen.json.get("stream"):
            await (await open_stream(request)).write(events()[0])
        await asyncio.sleep(120)

    upstream.handler = endless
    environment = {"REORIENT_SHUTDOWN_TIMEOUT": "1"}
    with (
        Command(tmp_path, "--upstream", upstream.url, environment=environment) as proxy,
        ExitStack() as stack,
    ):
        streams = [stack.enter_context(proxy.sending(body(stream=True))).getresponse() for _ in range(5)]
        unanswered = stack.enter_context(proxy.sending(body()))
        wait_until(lambda: len(upstream.requests) == 6)
        proxy.process.terminate()
        assert proxy.process.wait(60) == 0
        for response in streams:
            with pytest.raises(http.client.IncompleteRead):
                response.read()
        refused = unanswered.getresponse()
        assert (refused.status, json.load(refused)["error"]["code"]) == (503, "interrupted")

    (complaint,) = [line for line in proxy.log.splitlines() if " INFO " not in line]
    assert "shutdown" in complaint
    assert proxy.log.count("error=interrupted") == 6
    with closing(sqlite3.connect(tmp_path / "reorient.db")) as store:
        assert store.execute("select count(*) from reorient_events").fetchone() == (6,)


def test_a_wrong_key_is_named_at_start_up_in_one_line(tmp_path):
    (tmp_path / "reorient.toml").write_text('strategi = "recap"')
    command = [sys.executable, "-m", "reorient", "serve"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert result.stderr == "reorient: unknown setting strategi (in reorient.toml): did you mean strategy?\n"


@pytest.mark.parametrize("record", [True, False])
def test_a_proxy_that_records_loads_the_list_prices_before_it_serves(upstream, tmp_path, monkeypatch, record):
    loads = []
    monkeypatch.setattr(app, "load_list_prices", lambda: loads.append(True))
    with running(upstream=upstream.url, record=record, db=str(tmp_path / "events.db")):
        assert bool(loads) == record


def test_a_log_that_nobody_reads_holds_nothing_up():
    reading, writing = os.pipe()
    handler = LogQueue(writing)
    for number in range(2000):
        handler.handle(logging.makeLogRecord({"msg": f"{number:0999}"}))
    with open(reading) as log:
        assert [int(log.readline()) for _ in range(2000)] == list(range(2000))
    handler.close()
    os.close(writing)


def test_past_its_bound_the_log_loses_the_newest_lines():
    reading, writing = os.pipe()
    handler = LogQueue(writing)
    for number in range(2 * MAX_WAITING):
        handler.handle(logging.makeLogRecord({"msg": f"{number:099}"}))
    assert handler.waiting <= MAX_WAITING
    with open(reading) as log:
        assert [int(log.readline()) for _ in range(MAX_WAITING)] == list(range(MAX_WAITING))
    wait_until(lambda: not handler.waiting)
    handler.close()
    os.close(writing)


def test_a_busy_port_is_one_clear_error():
    with listen("127.0.0.1", 0) as taken, pytest.raises(SettingsError, match=r"port \d+: .*in use$"):
        listen(*taken.getsockname())
