#!/usr/bin/env python3
"""Install the oldest version that pyproject.toml allows of each dependency, and use reorient with them.

usage: .venv/bin/python scripts/check_minimums.py

It needs uv. The extras `local` and `semantic` are left out, for their size.
"""

import importlib
import json
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
import urllib.request
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from environment import ROOT, program

EXTRAS = "eval,langchain,otel,postgres,redis"
# SDKs that are imported only to wrap a client made with them.
CALLERS_OWN = ("botocore", "google")
LOST_CHAT = [
    {"role": "user", "content": "How many apples does Mia have left?"},
    {"role": "assistant", "content": "Assuming she started with 10 and ate 2, 10 - 2 = 8. The answer is 8."},
    {"role": "user", "content": "Mia started with 12 apples."},
]
SETTINGS = """
[experiment]
name = "first"
control = "plain"
variants = { plain = { strategy = "off", weight = 0 }, fresh = { strategy = "consolidate" } }
"""
PAGES = ("/healthz", "/metrics", "/reorient/", "/reorient/experiments/first", "/reorient/api/overview")


def install_and_use() -> None:
    uv = shutil.which("uv", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    if uv is None:
        sys.exit("This check needs uv: run `pip install uv`.")
    environment = {
        key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "REORIENT_"))
    }
    with tempfile.TemporaryDirectory() as folder:
        venv = Path(folder, "venv")
        python = program(venv, "python")
        Path(folder, "minimums.txt").write_text(minimums())
        lowest = ["--resolution", "lowest-direct", "--constraint", "minimums.txt"]
        for command in (
            [uv, "venv", "--quiet", "--python", sys.executable, venv],
            [uv, "pip", "install", "--quiet", "--python", python, *lowest, "-e", f"{ROOT}[{EXTRAS}]"],
            [python, Path(__file__).resolve(), "--installed"],
        ):
            if subprocess.run(command, cwd=folder, env=environment).returncode:
                sys.exit("FAILED: reorient does not work with its declared minimum versions.")


def minimums() -> str:
    """Constraints. Without them uv takes a newer version, unasked, where another package rules one out."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [line for extra in EXTRAS.split(",") for line in project["optional-dependencies"][extra]]
    declared = [re.match(r"([\w-]+)[^;]*>=([\d.]+)", line) for line in (*project["dependencies"], *extras)]
    return "".join(f"{found[1]}=={found[2]}.*\n" for found in declared if found)


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        choice = {"message": {"role": "assistant", "content": "The answer is 7."}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 30, "completion_tokens": 5}
        content = json.dumps({"id": "1", "choices": [choice], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: object) -> None:
        pass


def use() -> None:
    model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    upstream = f"http://127.0.0.1:{model.server_port}/v1"
    import_everything()
    use_langchain()
    from typer.main import get_command

    from reorient.cli import app

    for name in get_command(app).commands:
        run(name, "--help")
    Path("chats.jsonl").write_text(json.dumps({"messages": LOST_CHAT}))
    run("audit", "chats.jsonl")
    run("eval", "--upstream", upstream, "--model", "m", "--limit", "2", "--runs", "1", "--out", "run")
    Path("reorient.toml").write_text(SETTINGS)
    serve(upstream)
    run("experiment", "report", "first")
    print("reorient works with its declared minimum versions.")


def import_everything() -> None:
    import reorient

    for module in pkgutil.walk_packages(reorient.__path__, "reorient."):
        if not re.search(r"local_model|migrations|__main__|\.child$", module.name):
            try:
                importlib.import_module(module.name)
            except ModuleNotFoundError as error:
                if str(error.name).partition(".")[0] not in CALLERS_OWN:
                    raise


def use_langchain() -> None:
    from langchain.agents import create_agent
    from langchain_core.language_models import FakeListChatModel

    import reorient
    from reorient.middleware.langchain import ReorientMiddleware

    decisions: list[reorient.Decision] = []
    settings = {"strategy": "consolidate", "on_decision": decisions.append, "strict": True}
    model = FakeListChatModel(responses=["The answer is 7."])
    reorient.wrap(model, **settings).invoke(LOST_CHAT)
    create_agent(model, middleware=[ReorientMiddleware(**settings)]).invoke({"messages": LOST_CHAT})
    if [decision.action for decision in decisions] != ["consolidate"] * 2:
        sys.exit("LangChain did not restart the chat.")


def run(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "reorient", *arguments], check=True, stdout=subprocess.DEVNULL)


def serve(upstream: str) -> None:
    log = Path("serve.log")
    command = [sys.executable, "-m", "reorient", "serve", "--port", "0", "--upstream", upstream]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as proxy:
        try:
            origin = wait_for(lambda: re.findall(r"Point clients at (\S+)/v1", log.read_text())[0])
            wait_for(lambda: opener.open(f"{origin}/healthz").read().decode())
            body = json.dumps({"model": "gpt-4o", "messages": LOST_CHAT}).encode()
            request = urllib.request.Request(
                f"{origin}/v1/chat/completions", body, {"content-type": "application/json"}
            )
            if opener.open(request).headers["x-reorient-action"] != "consolidate":
                sys.exit("The proxy did not restart the chat.")
            for page in PAGES:
                opener.open(origin + page).read()
        finally:
            proxy.terminate()
            proxy.wait()
            if faults := re.search(r"(?s)Traceback.*|ERROR.*", log.read_text()):
                sys.exit(faults[0])


def wait_for(attempt: Callable[[], str]) -> str:
    for _ in range(600):
        try:
            return attempt()
        except (IndexError, OSError):
            time.sleep(0.1)
    sys.exit("The proxy did not start.")


if __name__ == "__main__":
    use() if "--installed" in sys.argv else install_and_use()
