"""python -m benchmarks.frames --upstream URL --model NAME, or --local MODEL"""

import argparse
import asyncio
import json
import zlib
from collections import Counter
from dataclasses import asdict, dataclass
from itertools import zip_longest
from pathlib import Path

from benchmarks.frames.candidates import CANDIDATES, OF_FRAMES, OF_RESENDING, copies_frame
from benchmarks.frames.chats import MISTAKES, OTHER_LANGUAGES, WrittenChat
from benchmarks.frames.resent import RESENT
from reorient.harness.client import Endpoint, ModelClient
from reorient.harness.connection import ModelChoice
from reorient.harness.episode import TextMessages
from reorient.harness.jobs import JobPool, stopped_by_signals
from reorient.harness.reply_cache import ReplyCache
from reorient.harness.tasks import Instruction, Scoring, get_task, load_instructions
from reorient.harness.tasks.guarded import extract_answer, score_answer

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
LOST_REPLY_TOKENS = 120
WRITTEN_REPLY_TOKENS = 48


@dataclass(frozen=True)
class FrameResult:
    kind: str
    chat: TextMessages
    replies: dict[str, str]
    right: dict[str, bool]


def lost_instructions(data: Path, task_name: str, count: int) -> list[Instruction]:
    """The shortest of the two thirds that may be tuned on."""
    task = get_task(task_name)
    found = load_instructions(str(data / "sharded" / f"{task_name}.json"))
    fitting = [item for item in found if zlib.crc32(item.task_id.replace("/", "-").encode()) % 3]
    return sorted(fitting, key=lambda item: len(task.system_prompt(item) + "".join(task.turns(item))))[:count]


async def _replies(
    client: ModelClient, chat: TextMessages, names: list[str], max_tokens: int
) -> dict[str, str]:
    return {name: (await client.chat(CANDIDATES[name](chat), max_tokens=max_tokens)).text for name in names}


async def try_lost(
    client: ModelClient, instruction: Instruction, names: list[str], scoring: Scoring, *, resends: bool
) -> FrameResult:
    """A user who `resends` gives half of the request, and then the same words with the rest."""
    task = get_task(instruction.task)
    turns = task.turns(instruction)
    if resends:
        turns = [" ".join(turns[: len(turns) // 2]), " ".join(turns)]
    *earlier, newest = turns
    chat: TextMessages = [{"role": "system", "content": task.system_prompt(instruction)}]
    for turn in earlier:
        chat = [*chat, {"role": "user", "content": turn}]
        reply = await client.chat(chat, max_tokens=LOST_REPLY_TOKENS)
        chat = [*chat, {"role": "assistant", "content": reply.text}]
    chat = [*chat, {"role": "user", "content": newest}]
    replies = await _replies(client, chat, names, LOST_REPLY_TOKENS)
    right = {}
    for name, text in replies.items():
        answer = extract_answer(instruction, text)
        right[name] = answer is not None and await score_answer(instruction, answer, scoring) == 1
    return FrameResult(f"lost: {task.name}", chat, replies, right)


async def try_written(client: ModelClient, written: WrittenChat, names: list[str]) -> FrameResult:
    chat = [message for message in written.messages if message["content"]]
    replies = await _replies(client, chat, names, WRITTEN_REPLY_TOKENS)
    return FrameResult(
        written.kind, chat, replies, {name: written.is_right(text) for name, text in replies.items()}
    )


def table(results: list[FrameResult]) -> str:
    """How many chats of each kind were right. A reply that shows the user our frame is not."""
    sizes = dict(sorted(Counter(result.kind for result in results).items()))
    headings = ["Last prompt", *(f"{kind}, of {size}" for kind, size in sizes.items())]
    rows = [[*headings, f"frame copied, of {len(results)}"], ["---"] * (len(headings) + 1)]
    for name in results[0].replies:
        clean = [result for result in results if not copies_frame(result.replies[name])]
        right = Counter(result.kind for result in clean if result.right[name])
        rows.append([name, *(str(right[kind]) for kind in sizes), str(len(results) - len(clean))])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


async def run(endpoint: Endpoint, options: argparse.Namespace) -> None:
    scoring = Scoring(databases=options.data / "spider.tar.gz")
    actions = lost_instructions(options.data, "actions", options.actions)
    database = lost_instructions(options.data, "database", options.database)
    # The kinds take turns, so that a trial that is cut short holds some of each.
    written = [RESENT] if options.resent else [MISTAKES[::2], MISTAKES[1::2], OTHER_LANGUAGES]
    rows = zip_longest(actions, written[0], database, *written[1:])
    cases = [case for row in rows for case in row if case is not None][: options.limit]
    names = [name for name in (OF_RESENDING if options.resent else OF_FRAMES) if name not in options.skip]
    options.out.mkdir(parents=True, exist_ok=True)
    with ReplyCache(options.cache) as cache:
        async with ModelClient(endpoint, cache, options.concurrency) as client:

            async def try_case(case: Instruction | WrittenChat) -> FrameResult:
                if isinstance(case, WrittenChat):
                    return await try_written(client, case, names)
                return await try_lost(client, case, names, scoring, resends=options.resent)

            pool = JobPool(cases, try_case)
            with stopped_by_signals(pool.stop):
                results = await pool.run(options.concurrency)
    if results:
        lines = "".join(json.dumps(asdict(result)) + "\n" for result in results)
        (options.out / "chats.jsonl").write_text(lines, encoding="utf-8")
        (options.out / "table.md").write_text(table(results) + "\n", encoding="utf-8")
        print(table(results))
    if pool.stop_reason:
        raise SystemExit(f"Stopped after {len(results)} of {len(cases)} chats: {pool.stop_reason.message}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--upstream")
    parser.add_argument("--model")
    parser.add_argument("--local")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--actions", type=int, default=10, help="how many lost chats of this task")
    parser.add_argument("--database", type=int, default=10, help="how many lost chats of this task")
    parser.add_argument("--resent", action="store_true", help="try chats whose user sends a prompt again")
    parser.add_argument("--skip", action="append", default=[], choices=CANDIDATES)
    parser.add_argument("--limit", type=int, help="stop after this many chats")
    parser.add_argument("--concurrency", type=int, default=1, help="chats at once")
    parser.add_argument("--cache", type=Path, default=Path("runs/cache"))
    parser.add_argument("--out", type=Path, default=Path("runs/frames"))
    options = parser.parse_args()
    with ModelChoice(options.upstream, options.model, options.local).open() as endpoint:
        asyncio.run(run(endpoint, options))


if __name__ == "__main__":
    main()
