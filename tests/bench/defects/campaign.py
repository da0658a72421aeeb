"""The defect campaign: how many defects in one lane of one SM does the command catch?

docs/campaign.md has the method.
"""

import argparse
import asyncio
import json
import math
import os
import random
import re
import shutil
import sys
import time
from collections import defaultdict
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import images
import score
from exams import Case, Command, Json
from kinds import Kind
from sharing import ExamQueue

from defects import SETS, Defect


def describe(defect: Defect) -> Json:
    names = ("set", "trigger", "distribution", "effect", "sm", "scheduler", "lane")
    return {
        "family": defect.kind.family,
        "kind": defect.kind.name,
        **{name: getattr(defect, name) for name in names},
        "fields": {name: hex(value) for name, value in defect.fields.items() if value},
        "light": [],
        "full": [],
    }


class Campaign:
    def __init__(self, options: argparse.Namespace, compilers: Executor, output: TextIO) -> None:
        self.options, self.compilers, self.output = options, compilers, output
        self.deadline = time.monotonic() + options.seconds
        self.command = Command(options.build, options.shim, options.gpu, options.probe)
        self.holders = images.find_holders(images.shipped_kernels(options.build), compilers)
        self.queue = ExamQueue(self.command, options.jobs)
        # Few kinds begin at a time, so that little is left to do at the deadline.
        self.beginning = asyncio.Semaphore(options.jobs)
        self.records: list[Json] = []

    def write(self, record: Json) -> None:
        self.records.append(record)
        print(json.dumps(record), file=self.output, flush=True)

    async def assemble(self, kind: Kind) -> dict[str, Path]:
        kernels = images.choose(kind, self.holders[kind.name], self.options.kernels)
        jobs = [
            self.compilers.submit(images.assemble, k, kind, self.options.cache) for k in kernels
        ]
        paths = await asyncio.gather(*map(asyncio.wrap_future, jobs))
        return {kernel.name: path for kernel, path in zip(kernels, paths, strict=True)}

    async def begin(self, case: Case) -> Json:
        record = describe(case.defect)
        record |= {"kernels": len(case.images), "holders": len(self.holders[case.defect.kind.name])}
        if case.images:
            record["light"].append(
                await self.queue.verdict(case, True, self.options.first_together)
            )
        return record

    async def finish(self, case: Case, record: Json) -> None:
        options, light = self.options, record["light"]
        if case.images and (case.defect.set == "core" or options.full):
            record["full"].append(await self.queue.verdict(case, False, options.full_together))
        while case.images and len(light) < options.exams and not light[-1]["caught"]:
            light.append(await self.queue.verdict(case, True, options.together))
        self.write(record)

    async def control(self, case: Case) -> None:
        """The same kernels, with the defect in no lane."""
        harmless = replace(case.defect, fields={"place": 0})
        verdict = await self.queue.verdict(Case(harmless, case.images), True, 1)
        self.write({"set": "control", "kind": harmless.kind.name, **verdict})

    async def try_kind(self, defects: list[Defect]) -> None:
        kind = defects[0].kind
        async with self.beginning:
            # What has begun is finished: misses take longest, so stopping would flatter the score.
            untried: Json = {"set": "untried", "kind": kind.name, "defects": len(defects)}
            if time.monotonic() > self.deadline:
                return self.write(untried)
            try:
                kernels = await self.assemble(kind)
            except images.AssemblyError as error:
                return self.write(untried | {"error": str(error)})
            cases = [Case(defect, kernels) for defect in defects]
            records = await asyncio.gather(*map(self.begin, cases))
        await asyncio.gather(*map(self.finish, cases, records))
        # An exam that names the right SM alone shows that the kernels are sound on the others.
        located = any(score.ever(record, "right_sm") for record in records)
        if kernels and (defects[0].set == "core" or not located):
            await self.control(cases[0])

    async def run(self) -> None:
        await asyncio.gather(*map(self.try_kind, draw(self.options, self.command.sm_count())))


def draw(options: argparse.Namespace, sms: int) -> list[list[Defect]]:
    """The defects by kind, the kinds in random order so that any beginning is a fair sample."""
    source = random.Random(options.seed)
    groups = []
    for name in options.set or SETS:
        defects = [
            defect
            for defect in SETS[name](options.seed, sms)
            if re.search(options.only, f"{defect.kind.family}/{defect.kind.name}")
        ]
        by_kind = defaultdict(list)
        for defect in source.sample(defects, len(defects))[: options.sample]:
            by_kind[defect.kind].append(defect)
        groups += source.sample(list(by_kind.values()), len(by_kind))
    return groups


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("build", type=Path, help="the build directory")
    add("--set", action="append", choices=SETS, help="both by default")
    add("--only", default="", help="a regular expression to find in FAMILY/KIND")
    add("--sample", type=positive, help="at most this many defects of each set")
    add("--seed", type=int, default=1, help="of the defects; each exam draws its own")
    add("--seconds", type=float, default=math.inf, help="begin no kind after this long")
    add("--exams", type=positive, default=12, help="light exams for a defect, at most")
    add("--full", action="store_true", help="give the wide set a full exam too")
    add("--first-together", type=positive, default=1, help="defects that share a first light exam")
    add("--full-together", type=positive, default=28, help="defects that share a full exam")
    add("--together", type=positive, default=28, help="defects that share a later light exam")
    add("--kernels", type=positive, default=12, help="kernels to rewrite for a kind, at most")
    add("--jobs", type=positive, default=os.cpu_count(), help="commands at once")
    add("--gpu", default="0", help="an index or a UUID")
    add("--probe", default="all", help="passed on to the command")
    add("--shim", type=Path, help="BUILD/bench/defect-shim.so by default")
    add("--cache", type=Path, help="for rewritten kernels; BUILD/defects by default")
    add("--output", type=Path, help="a JSON line for each defect; CACHE/results.jsonl by default")
    options = parser.parse_args()
    options.shim = (options.shim or options.build / "bench/defect-shim.so").resolve()
    options.cache = (options.cache or options.build / "defects").resolve()
    options.output = options.output or options.cache / "results.jsonl"
    if not options.shim.exists():
        parser.error(f"there is no {options.shim}: run `make bench/defect-shim.so` in the build")
    for tool in ("cuobjdump", "ptxas"):
        if not shutil.which(tool):
            parser.error(f"{tool} is missing: put the CUDA toolkit's programs on PATH")
    return options


def main() -> int:
    options = parse_options()
    options.cache.mkdir(parents=True, exist_ok=True)
    start = time.monotonic()
    with ProcessPoolExecutor() as compilers, options.output.open("w") as output:
        campaign = Campaign(options, compilers, output)
        asyncio.run(campaign.run())
    print(score.summary(campaign.records))
    print(f"{campaign.queue.exams} exams in {time.monotonic() - start:.0f} s; see {options.output}")
    return 1 if score.complaints(campaign.records) else 0


if __name__ == "__main__":
    sys.exit(main())
