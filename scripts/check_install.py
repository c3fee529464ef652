#!/usr/bin/env python3
"""Install reorient outside the checkout, as a user would, and use each way in against a small real model.

usage: .venv/bin/python scripts/check_install.py [--git]

By default it builds the source archive and, from that, the wheel. With --git it installs the
last commit from a git URL.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from environment import CONSTRAINTS, ROOT, program

from reorient.local_model import serve_model

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Older versions of pip refuse a git URL with no host.
GIT_URL = ROOT.as_uri().replace("file://", "git+file://localhost", 1)
HEAVY = {"torch", "sentence-transformers", "xllamacpp", "langchain-core"}
LOST_CHAT = [
    {"role": "user", "content": "How many apples does Mia have left?"},
    {"role": "assistant", "content": "Assuming she started with 10 and ate 2, 10 - 2 = 8. The answer is 8."},
    {"role": "user", "content": "Mia started with 12 apples."},
]
REQUEST = {"model": "small", "messages": LOST_CHAT, "max_tokens": 4}
WRAP = """
import json, sys, openai, reorient
client = reorient.wrap(openai.OpenAI(base_url=sys.argv[1], api_key="unused"))
assert client.chat.completions.create(**json.loads(sys.argv[2])).choices[0].message.content
print(reorient.last_decision().action)
"""


class Install:
    """A new virtual environment, whose commands run in an empty folder."""

    def __init__(self, folder: Path, url: str) -> None:
        self.folder, self.url, self.venv = folder, url, folder / "venv"
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "REORIENT_"))}
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", self.venv], check=True)

    def pip(self, *arguments: str) -> str:
        command = [sys.executable, "-m", "pip", "--python", str(self.venv), *arguments]
        return subprocess.check_output(command, cwd=self.folder, env=self.environment, text=True)

    def add(self, *requirements: str) -> None:
        self.pip("install", "--quiet", "--no-compile", "-c", str(CONSTRAINTS), *requirements)

    def start(self, name: str, *arguments: str, **options: object) -> subprocess.Popen[str]:
        command = [str(program(self.venv, name)), *arguments]
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, text=True, **options)

    def run(self, name: str, *arguments: str, status: int = 0) -> str:
        """What the command printed: its output if it should succeed, else its errors."""
        process = self.start(name, *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        output, errors = process.communicate()
        if process.returncode != status:
            sys.exit(f"FAILED: {name} {arguments[0]} ended with {process.returncode}:\n{output}{errors}")
        return errors if status else output

    @contextmanager
    def serving(self, *arguments: str) -> Iterator[str]:
        log = self.folder / f"{arguments[0]}.log"
        with log.open("w") as file:
            server = self.start("reorient", *arguments, "--port", "0", stdout=file, stderr=file)
        try:
            deadline = time.monotonic() + 300
            while not (address := re.search(r"http://127\.0\.0\.1:\d+", log.read_text())):
                if server.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"FAILED: reorient {arguments[0]} did not start:\n{log.read_text()}")
                time.sleep(0.2)
            yield address[0]
        finally:
            server.terminate()
            server.wait()


def expect(holds: object, claim: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


def page_at(url: str) -> str:
    with urllib.request.urlopen(url, timeout=120) as response:
        return response.read().decode()


def cures_the_lost_chat(address: str) -> bool:
    headers = {"content-type": "application/json"}
    request = urllib.request.Request(f"{address}/v1/chat/completions", json.dumps(REQUEST).encode(), headers)
    with urllib.request.urlopen(request, timeout=120) as response:
        reply = json.load(response)["choices"][0]["message"]["content"]
        return bool(reply) and response.headers["x-reorient-action"] == "consolidate"


def build_wheel(folder: Path) -> str:
    subprocess.run(
        [sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True, stdout=subprocess.PIPE
    )
    return next(folder.glob("*.whl")).as_uri()


def check_contents(install: Install) -> None:
    listing = "import importlib.metadata as m; print(*m.files('reorient'))"
    files = {file for file in install.run("python", "-c", listing).split() if ".dist-info" not in file}
    expect({file.split("/")[0] for file in files} - {".."} == {"reorient"}, "it installs one top-level name")
    tracked = subprocess.check_output(["git", "ls-files", "reorient"], cwd=ROOT, text=True).split()
    absent = sorted(set(tracked) - files)
    expect(tracked and not absent, f"every file of the package is installed {absent or ''}")
    names = {package["name"].lower() for package in json.loads(install.pip("list", "--format", "json"))}
    expect(not names & HEAVY, "the base install has no PyTorch and no extra")


def check_base(install: Install, upstream: str) -> None:
    with install.serving("serve", "--upstream", upstream) as address:
        expect(cures_the_lost_chat(address), "serve restarts a lost chat")
        expect("<html" in page_at(f"{address}/reorient/"), "serve shows its dashboard")
    (install.folder / "chats.jsonl").write_text(json.dumps({"messages": LOST_CHAT}) + "\n")
    turns = json.loads(install.run("reorient", "audit", "chats.jsonl", "--json"))["turns"]
    expect([turn["action"] for turn in turns] == ["none", "consolidate"], "audit finds the lost chat")
    advice = install.run("reorient", "demo", status=2).splitlines()
    expect(len(advice) == 1 and "reorient[local]" in advice[0], "a missing extra is explained in one line")
    install.add("openai")
    expect(
        install.run("python", "-c", WRAP, upstream, json.dumps(REQUEST)).strip() == "consolidate",
        "wrap works",
    )


def check_extras(install: Install) -> None:
    install.add(f"reorient[local,eval] @ {install.url}")
    local = ["--local", MODEL, "--threads", "1"]
    with install.serving("demo", *local) as address:
        expect("answered twice" in page_at(address), "demo serves its page")
        expect(cures_the_lost_chat(address), "demo restarts a lost chat")
    install.run("reorient", "eval", *local, "--arms", "full", "--runs", "1", "--limit", "1", "--out", "run")
    summary = json.loads((install.folder / "run" / "summary.json").read_text())
    expect(0 <= summary["arms"]["full"]["P"] <= 100, "eval writes its summary")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--git", action="store_true", help="install the last commit from a git URL")
    from_git = parser.parse_args().git
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        install = Install(folder, GIT_URL if from_git else build_wheel(folder / "dist"))
        install.add(f"reorient @ {install.url}")
        check_contents(install)
        with serve_model(MODEL, threads=1, context=1024) as model:
            check_base(install, model.base_url)
        check_extras(install)


if __name__ == "__main__":
    main()
