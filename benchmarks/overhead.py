"""What the proxy costs, beside a bare relay and LiteLLM: one worker each, in one run, on loopback.

    python benchmarks/overhead.py --litellm ~/.cache/litellm-venv

It needs Linux, wrk and a C compiler, and takes about a quarter of an hour. The environment for LiteLLM
is made if it is missing.
"""

import argparse
import asyncio
import os
import resource
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from overhead_rig import chats, load, servers, streams
from overhead_rig.servers import BenchmarkError, Server

USUAL = chats.template(chats.conversation())
UNSEEN = chats.template(chats.conversation(all_new=True))


class Row(NamedTuple):
    measure: str
    result: str
    target: str = ""
    met: bool | None = None


def speed(upstream: Server, options: argparse.Namespace) -> Iterator[Row]:
    with ExitStack() as stack:
        relay = stack.enter_context(servers.relay(upstream))
        off = stack.enter_context(servers.reorient(upstream, options.build, "--strategy", "off"))
        auto = stack.enter_context(servers.reorient(upstream, options.build))
        plain = stack.enter_context(servers.reorient(upstream, servers.CHECKOUT))
        arms = {"relay": (relay, USUAL), "`off`": (off, USUAL), "`auto`": (auto, USUAL)}
        peer = {}
        if options.litellm:
            peer = {"LiteLLM": stack.enter_context(servers.litellm(upstream, options.litellm))}
            arms["LiteLLM"] = (peer["LiteLLM"], USUAL)
        first = streams.first_token_ms(
            {"direct": upstream, "relay": relay, "`auto`": auto} | peer, options.samples
        )
        arms["`auto`, unseen"] = (auto, UNSEEN)
        arms |= {"`auto`, not compiled": (plain, USUAL), "`auto`, unseen, not compiled": (plain, UNSEEN)}
        yield from _throughput(arms, options)
        load.check_work(off, acts=False)
        load.check_work(auto, acts=True)
        load.check_work(plain, acts=True)
    added = {name: ms - first["direct"] for name, ms in first.items() if name != "direct"}
    yield Row("Added time to the first token", ", ".join(f"{name} {ms:.2f} ms" for name, ms in added.items()))
    measure = "The same, `auto` against the relay"
    if min(added.values()) <= 0:
        yield Row(measure, "lost in noise: use an idle machine", "at most 3")
    else:
        ratio = added["`auto`"] / added["relay"]
        yield Row(measure, f"{ratio:.2f}", "at most 3", ratio <= 3)


def _throughput(arms: dict[str, tuple[Server, str]], options: argparse.Namespace) -> Iterator[Row]:
    for server, template in arms.values():
        load.wrk(server, template, 1)
    seconds = {name: options.seconds * (4 if name == "LiteLLM" else 1) for name in arms}
    rounds = [
        {name: load.wrk(*arm, seconds[name]) for name, arm in arms.items()} for _ in range(options.rounds)
    ]
    rates = {}
    for name in arms:
        seen = [loads[name].per_second for loads in rounds]
        cpu = statistics.median(loads[name].cpu_ms for loads in rounds)
        rates[name] = statistics.median(seen)
        spread = f"{min(seen):,.0f} to {max(seen):,.0f}"
        yield Row(f"Requests a second: {name}", f"{rates[name]:,.0f} ({spread}); {cpu:.2f} ms of CPU each")
    for name, peer, target in (
        ("`off`", "relay", 0.7),
        ("`auto`", "relay", 0.4),
        ("`auto`", "LiteLLM", 20),
        ("`auto`, unseen", "LiteLLM", 10),
    ):
        measure, wanted = f"Throughput: {name} against {peer}", f"{target} or more"
        if peer in arms and all(loads[peer].is_ample and loads[name].is_ample for loads in rounds):
            yield Row(
                measure, f"{rates[name] / rates[peer]:.2f}", wanted, rates[name] >= target * rates[peer]
            )
        else:
            yield Row(
                measure, "too few requests: raise --seconds" if peer in arms else "not measured", wanted
            )


def growth(_: Server, options: argparse.Namespace) -> Iterator[Row]:
    # Only now, so that it gets the compiled engine.
    sys.path.insert(0, str(options.build))
    from overhead_rig import scaling

    samples = max(5, options.samples // 10)
    ms, kb = scaling.cost(samples)
    yield Row("One unseen conversation in the pipeline", f"{ms:.2f} ms, {kb:.0f} kB")
    for name, shape in (("turns", {"replies": 100}), ("text", {"repeat": 10})):
        more_ms, more_kb = scaling.cost(samples, **shape)
        result = f"{more_ms / ms:.1f} times the time, {more_kb / kb:.1f} times the memory"
        yield Row(f"Ten times the {name}", result, "at most 12", max(more_ms / ms, more_kb / kb) <= 12)


def open_streams(upstream: Server, options: argparse.Namespace) -> Iterator[Row]:
    count = options.streams
    with servers.reorient(upstream, options.build) as proxy:
        intact, together = asyncio.run(streams.hold_streams(proxy, count, 3 * options.seconds))
        peak = proxy.megabytes("VmHWM")
        load.check_work(proxy, acts=True)
        result = f"{together:,} open at once, {intact:,} intact, {peak:.0f} MB at the peak"
        met = intact == together == count and peak < 300
        yield Row(f"{count:,} streams", result, "none lost or mixed, under 300 MB", met)
        for name, shape in (("10,001 messages", {"replies": 5000}), ("21 messages", {"repeat": 500})):
            huge = chats.filled(chats.template(chats.conversation(**shape)), 1)
            gap, taken = asyncio.run(streams.longest_gap_ms(proxy, huge))
            measure = f"Longest pause of a stream beside {name} of {len(huge) / 1e6:.0f} MB in all"
            yield Row(measure, f"{gap:.0f} ms, while that request took {taken:,.0f} ms")


def memory(upstream: Server, options: argparse.Namespace) -> Iterator[Row]:
    template, wanted = chats.template(chats.conversation(replies=2, all_new=True)), options.conversations
    deadline = time.monotonic() + options.patience
    with servers.reorient(upstream, options.build) as proxy:
        sizes = [(0, proxy.megabytes())]
        while sizes[-1][0] < wanted and time.monotonic() < deadline:
            served = sizes[-1][0] + load.wrk(proxy, template, options.seconds).requests
            sizes.append((served, proxy.megabytes()))
        load.check_work(proxy, acts=True)
    served = sizes[-1][0]
    quarters = [next(size for size in sizes if size[0] >= served * n / 4) for n in range(5)]
    result = ", ".join(f"{mb:.0f} MB after {count:,}" for count, mb in quarters)
    met = quarters[4][1] <= 1.05 * quarters[2][1] if served >= wanted else None
    yield Row("Distinct conversations of 5 messages", result, "at most 5% more over the second half", met)


PARTS = {"speed": speed, "growth": growth, "streams": open_streams, "memory": memory}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--litellm", type=Path, metavar="VENV", help="without it, LiteLLM is not measured")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument(
        "--seconds", type=int, default=5, help="of each run of wrk; four times as many for LiteLLM"
    )
    parser.add_argument("--rounds", type=int, default=5, help="of wrk on each server; the median counts")
    parser.add_argument("--samples", type=int, default=300, help="of the time to the first token")
    parser.add_argument("--streams", type=int, default=1000)
    parser.add_argument("--conversations", type=int, default=200_000)
    parser.add_argument("--patience", type=int, default=600, help="seconds for all those conversations")
    options = parser.parse_args()
    if not shutil.which("wrk"):
        sys.exit("wrk is not installed")
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    os.sched_setaffinity(0, {servers.LOAD_CORE})

    print(
        f"{len(servers.CORES)} cores, load {os.getloadavg()[0]:.1f}, a body of {len(USUAL) / 1000:.1f} kB\n"
    )
    print("| Measure | Result | Target | Met |\n|---|---|---|---|", flush=True)
    try:
        with servers.compiled_build() as options.build, servers.mock() as upstream:
            for part in options.only:
                for row in PARTS[part](upstream, options):
                    met = {True: "yes", False: "NO", None: ""}[row.met]
                    print(f"| {row.measure} | {row.result} | {row.target} | {met} |", flush=True)
    except BenchmarkError as error:
        sys.exit(f"This run does not count: {error}")


if __name__ == "__main__":
    main()
