"""A client that shows exactly what crossed the socket, and the chats that the proxy's tests share."""

import contextlib
import http.client
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass

from reorient.middleware.proxy import create_app
from reorient.settings import Settings
from tests.upstream import serving, wait_until

CHAT = "/v1/chat/completions"


def user(content, **fields):
    return {"role": "user", "content": content, **fields}


def assistant(content, **fields):
    return {"role": "assistant", "content": content, **fields}


FIRST = [user("Hello there.")]
LOST = [
    user("How many apples does Mia have left?"),
    assistant("Assuming she started with 10 and ate 2, 10 - 2 = 8. The answer is 8."),
    user("Mia started with 12 apples."),
]


def body(messages=LOST, **fields):
    return json.dumps({"model": "m", "messages": messages, **fields}, indent=1).encode()


@dataclass
class Got:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def action(self):
        return self.headers["x-reorient-action"]

    @property
    def error(self):
        """The error, which must have OpenAI's shape."""
        assert self.headers["content-type"] == "application/json"
        assert set(self.json["error"]) == {"message", "type", "param", "code"}
        return self.json["error"]


class Client:
    def __init__(self, origin):
        self.origin = origin
        self.port = int(origin.rpartition(":")[2])

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    @contextlib.contextmanager
    def sending(self, content, headers=None, path=CHAT, method="POST"):
        """A connection on which the request has gone out. Leaving the block hangs up."""
        with contextlib.closing(self.connect()) as connection:
            connection.request(method, path, content, headers or {})
            yield connection

    def post(self, content, headers=None, path=CHAT, method="POST"):
        with self.sending(content, headers, path, method) as connection:
            response = connection.getresponse()
            return Got(response.status, response.headers, response.read())

    def chat(self, messages=LOST, strategy=None, headers=None, **fields):
        chosen = {"x-reorient-strategy": strategy} if strategy else {}
        return self.post(body(messages, **fields), chosen | (headers or {}))

    def get(self, path, headers=None):
        return self.post(None, headers, path, "GET")


class Running(Client):
    """A proxy in a thread of this process, with the events that it reported."""

    def __init__(self, origin, app):
        super().__init__(origin)
        self.app, self.events = app, []
        observe = app.monitor.observe
        app.monitor.observe = lambda event, *rest: (observe(event, *rest), self.events.append(event))

    def event(self, conversation):
        """The event of the request that named this conversation, once it is over."""
        return wait_until(lambda: [e for e in self.events if e.identity.conversation == conversation])[-1]


def named(conversation):
    return {"x-reorient-conversation": conversation}


@contextlib.contextmanager
def running(source=None, **settings):
    app = create_app(Settings(**{"record": False, **settings}), source=source)
    with serving(app) as origin:
        yield Running(origin, app)


class Command(Client):
    """`reorient serve` in a process of its own, on a free port."""

    def __init__(self, folder, *arguments, environment=None):
        self._log = folder / "serve.log"
        clean = {name: value for name, value in os.environ.items() if not name.startswith("REORIENT_")}
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "reorient", "serve", "--port", "0", *arguments],
                cwd=folder,
                env=clean | (environment or {}),
                stdout=log,
                stderr=log,
            )

    @property
    def log(self):
        return self._log.read_text()

    def __enter__(self):
        try:
            wait_until(lambda: "Point clients" in self.log or self.process.poll() is not None, 180)
            assert self.process.poll() is None, self.log
            super().__init__(re.search(r"Point clients at (\S+)/v1", self.log)[1])
            wait_until(self._answers, 180)
        except BaseException:
            self.__exit__()
            raise
        return self

    def _answers(self):
        with contextlib.suppress(OSError):
            return self.get("/healthz").status == 200

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(60)
        finally:
            self.process.kill()
