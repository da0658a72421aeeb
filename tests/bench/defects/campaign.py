"""The defect campaign: how many defects in one lane of one SM does the command catch?

docs/campaign.md has the method.
"""

import argparse
import itertools
import json
import os
import random
import re
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import images
import jobs
import score
import sharing
from address_defects import address_set
from exams import Command, Exam, Json, judge, judge_evidence
from job_defects import context_set, job_set

from defects import Defect, core_set, wide_set

PLAIN_SETS = {"core": core_set, "wide": wide_set, "address": address_set}
RECORDED_SETS = {"job": job_set, "context": context_set}
EFFECT_FIELDS = ("flip", "zero", "distance")
# Defects that are still at large after so many light exams sit the next ones all at once.
WAVES = (1, 3, 7)
SOAK_SHARE = 0.95  # of a real soak's questions; a soak ends only after a whole round


@dataclass(frozen=True)
class Case:
    defect: Defect
    record: Json

    @property
    def catch(self) -> Json | None:
        return next((verdict for verdict in self.record["light"] if verdict["caught"]), None)


def describe(defect: Defect) -> Json:
    names = ("set", "trigger", "distribution", "effect", "scheduler", "lane", "job", "job_rate")
    return {
        "family": defect.kind.family,
        "kind": defect.kind.name,
        **{name: getattr(defect, name) for name in names},
        "fields": {name: hex(value) for name, value in defect.fields.items() if value},
        **{exams: [] for exams in score.EXAMS},
    }


def harmless(defect: Defect) -> Defect:
    """It fires, and changes nothing."""
    return replace(defect, fields=defect.fields | dict.fromkeys(EFFECT_FIELDS, 0))


def in_turn(cases: Iterable[Case], key: str) -> Iterator[Case]:
    """One of each value of `key`, then another of each, and so on."""
    alike = defaultdict(list)
    for case in cases:
        alike[case.record[key]].append(case)
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*alike.values())))


def draw(options: argparse.Namespace, sms: int, pool: Executor) -> list[Defect]:
    names = options.set or [*PLAIN_SETS, *RECORDED_SETS]
    recordings = []
    if RECORDED_SETS.keys() & names:
        kernels = jobs.by_job((options.build / "bench/jobs.ptx").read_text())
        recordings = list(
            pool.map(jobs.record, kernels, kernels.values(), itertools.repeat(options.seed))
        )
    source, defects = random.Random(options.seed), []
    for name in names:
        whole = (
            PLAIN_SETS[name](options.seed, sms)
            if name in PLAIN_SETS
            else RECORDED_SETS[name](options.seed, sms, recordings)
        )
        wanted = [d for d in whole if re.search(options.only, f"{d.kind.family}/{d.kind.name}")]
        kept = source.sample(range(len(wanted)), len(wanted))[: options.sample]
        defects += [wanted[index] for index in sorted(kept)]
    return defects


class Campaign:
    def __init__(self, options: argparse.Namespace, compilers: Executor) -> None:
        self.options, self.compilers = options, compilers
        self.start, self.exams = time.monotonic(), 0
        self.command = Command(options.build, options.shim, options.gpu)
        self.threads = ThreadPoolExecutor(options.jobs)
        self.sms = options.prepare or self.command.sm_count()
        self.together = options.together or sharing.minority(self.sms)
        self.full = ["run", f"--probe={options.probe}"]
        self.light = [*self.full, "--light"]
        defects = draw(options, self.sms, compilers)
        self.holders = images.find_holders(images.shipped_kernels(options.build), compilers)
        self.records = [describe(each) for each in defects] + [images.spared(self.holders)]
        self.progress(f"drew {len(defects)} defects")
        self.twins = self.assemble(defects)
        self.cases = []
        for defect, record in zip(defects, self.records, strict=False):
            record["kernels"] = len(self.twins.images[defect.kind])
            self.cases += [Case(defect, record)] * bool(record["kernels"])

    def progress(self, step: str) -> None:
        """Also saves the results so far, once there are any."""
        lines = (f"{json.dumps(each)}\n" for each in self.records if self.exams)
        self.options.output.write_text("".join(lines))
        seconds = time.monotonic() - self.start
        print(f"{seconds:4.0f} s, {self.exams:3} exams: {step}", file=sys.stderr, flush=True)

    def assemble(self, defects: list[Defect]) -> images.Twins:
        limit, cache = self.options.kernels, self.options.cache
        twins = images.Twins(defects, self.holders, limit, cache, self.compilers)
        self.records += [{"set": "twin", "error": f"{k}: {e}"} for k, e in twins.errors.items()]
        self.progress(f"rewrote {len(twins.of(defects))} kernels")
        return twins

    def examine(self, exams: list[tuple[list[str], list[Defect]]]) -> list[Exam]:
        self.exams += len(exams)
        started = [
            self.threads.submit(self.command.run, arguments, armed, self.twins.of(armed))
            for arguments, armed in exams
        ]
        return [each.result() for each in started]

    def share(self, cases: list[Case], together: int) -> list[tuple[list[Case], list[Defect]]]:
        """Like with like: a kernel is as slow for one defect in it as for many."""
        cases = sorted(cases, key=lambda case: (case.defect.kind.family, case.defect.kind.name))
        groups = [[cases[i] for i in group] for group in sharing.groups(len(cases), together)]
        return [(each, list(sharing.spread([c.defect for c in each], self.sms))) for each in groups]

    def sit(self, cases: list[Case], size: str, times: int = 1) -> None:
        groups = self.share(cases, self.together) * times
        if not groups:
            return
        arguments = self.light if size == "light" else self.full
        exams = self.examine([(arguments, armed) for _, armed in groups])
        for (group, armed), exam in zip(groups, exams, strict=True):
            for case, verdict in zip(group, judge(exam, armed), strict=True):
                case.record[size].append(verdict)
        self.progress(f"{times} {size} for each of {len(cases)} defects")

    def at_large(self) -> list[Case]:
        return [case for case in self.cases if not case.catch]

    def controls(self) -> None:
        """Every rewritten kernel, and the calls of every kind, with no effect."""
        kinds = [Case(harmless(case.defect), {}) for case in self.cases]
        kinds = list({case.defect.kind: case for case in reversed(kinds)}.values())
        groups = [armed for _, armed in self.share(kinds, self.sms)]
        exams = self.examine([(self.light, each) for each in groups])
        for exam in exams:
            record: Json = {"set": "control", "seconds": round(exam.seconds, 2)}
            if exam.wrong:
                record |= {"false_alarm": True, "wrong": exam.wrong}
            self.records.append(record | ({"error": exam.error} if exam.error else {}))
        self.progress("controls")

    def evidence(self) -> None:
        """Repeats a sample of the catches with that defect alone, on the same seed."""
        caught = [case for case in self.cases if case.catch]
        random.Random(self.options.seed).shuffle(caught)
        sample, exams = [], []
        for name in (*PLAIN_SETS, *RECORDED_SETS):
            members = in_turn((case for case in caught if case.defect.set == name), "trigger")
            sample += itertools.islice(members, self.options.alone)
        for case in sample:
            catch = case.catch or {}
            arguments = ["run", "--light", f"--probe={','.join(catch['probes'])}"]
            exams.append(
                ([*arguments, f"--seed={catch['seed']}"], [replace(case.defect, sm=catch["sm"])])
            )
        for case, (_, [defect]), exam in zip(sample, exams, self.examine(exams), strict=True):
            case.record["alone"].append(judge_evidence(exam, defect))
        self.progress(f"evidence of {len(sample)} defects")

    def soak_once(self, seconds: float, armed: list[Defect]) -> tuple[Exam, float]:
        """With the card to itself. Also gives how much it asked, in light exams' worth."""
        arguments = ["soak", f"--probe={self.options.probe}", f"--duration={seconds:.1f}s"]
        [exam] = self.examine([(arguments, armed)])
        return exam, float(exam.gpu.get("light_exams", 0))

    def soak(self) -> None:
        """Twins are slower, so their soak goes on until it has asked as much as a real one."""
        cases, seconds = self.at_large(), self.options.soak
        self.twins = self.assemble([case.defect for case in cases])
        exam, worth = self.soak_once(seconds, [])
        if exam.error or exam.alarm or not worth:
            raise SystemExit(f"a soak without defects failed, or asked nothing: {exam.error}")
        self.records.append({"set": "soak", "seconds": seconds, "worth": worth})
        # Those that escaped an exam seldom fire, so no vote is lost even if every SM has one.
        for group, _ in self.share(cases, self.sms if self.options.exams else self.together):
            asked, duration, left = 0.0, seconds, self.options.soak_limit
            while group and asked < SOAK_SHARE * worth and left >= 1:
                [(_, armed)] = self.share(group, self.sms)
                exam, more = self.soak_once(min(duration, left), armed)
                asked, left = asked + more, left - min(duration, left)
                for case, verdict in zip(group, judge(exam, armed), strict=True):
                    case.record["soak"].append(verdict | {"share": round(asked / worth, 2)})
                self.progress(
                    f"soaked {len(group)} defects: {asked:.0f} of {worth:.0f} exams' worth"
                )
                group = [case for case in group if more and not case.record["soak"][-1]["caught"]]
                # It speeds up as defects are caught and leave, but never beyond a real one's pace.
                duration = max(0.1, seconds * (worth - asked) / worth)

    def run(self) -> None:
        options = self.options
        self.controls()
        self.sit(self.cases, "light", min(options.exams, 1))
        self.sit([each for each in self.cases if each.defect.set == "core" or options.full], "full")
        self.evidence()
        for done, end in itertools.pairwise((*WAVES, options.exams)):
            self.sit(self.at_large(), "light", min(end, options.exams) - done)
        if options.soak:
            self.soak()


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def natural(text: str) -> int:
    return 0 if text == "0" else positive(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("build", type=Path, help="the build directory")
    add("--set", action="append", choices=[*PLAIN_SETS, *RECORDED_SETS], help="all by default")
    add("--only", default="", help="a regular expression to find in FAMILY/KIND")
    add("--sample", type=positive, help="at most this many defects of each set")
    add("--seed", type=int, default=1, help="of the defects; each exam draws its own")
    add("--exams", type=natural, default=12, help="light exams for a defect, at most")
    add("--full", action="store_true", help="give every set a full exam, as the core set gets")
    add("--alone", type=natural, default=13, help="catches of each set whose evidence is scored")
    add("--soak", type=positive, metavar="SECONDS", help="soak what the light exams miss")
    add("--soak-limit", type=positive, default=60, help="seconds for the soaks of a group")
    add("--together", type=positive, help="defects that share an exam; 45%% of the SMs by default")
    add("--prepare", type=positive, metavar="SMS", help="only fill the cache, for such a card")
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
    if not (options.build / "bench/jobs.ptx").exists():
        parser.error(f"there is no bench/jobs.ptx in {options.build}: run `make bench/jobs.ptx`")
    for tool in ("cuobjdump", "ptxas"):
        if not shutil.which(tool):
            parser.error(f"{tool} is missing: put the CUDA toolkit's programs on PATH")
    return options


def main() -> int:
    options = parse_options()
    options.cache.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as compilers:
        campaign = Campaign(options, compilers)
        if not options.prepare:
            campaign.run()
    if options.prepare:
        print(*score.complaints(campaign.records), sep="\n")
    else:
        print(f"{score.summary(campaign.records)}\nSee {options.output}")
    return 1 if score.complaints(campaign.records) else 0


if __name__ == "__main__":
    sys.exit(main())
