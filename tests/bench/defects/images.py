"""Takes the kernels out of a build, and assembles the defective ones."""

import hashlib
import os
import re
import subprocess
from collections import defaultdict
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path

from kinds import Kind
from ptx import Kernel, split_kernels
from rewrite import rewrite
from sites import Sites


class AssemblyError(Exception):
    pass


@dataclass(frozen=True)
class Holder:
    """A kernel that has instructions of some kind."""

    kernel: Kernel
    safe_sites: int
    statements: int


def shipped_kernels(build: Path) -> list[Kernel]:
    """Without the copies that only a drill runs, and the kernel that only a pair of cards does."""
    kernels: dict[str, Kernel] = {}
    for fatbin in sorted(build.glob("kernels/*.fatbin")):
        if fatbin.stat().st_size == 0:  # it is for an architecture that the build leaves out
            continue
        dump = subprocess.check_output(["cuobjdump", "-ptx", fatbin], text=True)
        usage = subprocess.check_output(["cuobjdump", "-res-usage", fatbin], text=True)
        stackless = set(re.findall(r"Function (\S+):\s+REG:\d+ STACK:0 ", usage))
        for section in re.split(r"^Fatbin \w+ code:", dump, flags=re.MULTILINE):
            if (start := section.find(".version")) >= 0:
                for kernel in split_kernels(section[start:]):
                    kernels[kernel.name] = replace(kernel, has_stack=kernel.name not in stackless)
    return [kernel for name, kernel in kernels.items() if not re.search("_injected$|^peer_", name)]


def count_sites(kernel: Kernel) -> tuple[dict[str, int], int]:
    sites = Sites(kernel)
    counts = {kind.name: len(sites.safe(kind)) for kind in sites.kinds() if sites.all(kind)}
    return counts, len(sites.statements)


def find_holders(kernels: list[Kernel], pool: Executor) -> dict[str, list[Holder]]:
    """By the name of the kind."""
    holders = defaultdict(list)
    for kernel, (counts, length) in zip(
        kernels, pool.map(count_sites, kernels, chunksize=4), strict=True
    ):
        for name, count in counts.items():
            holders[name].append(Holder(kernel, count, length))
    return holders


def choose(kind: Kind, holders: list[Holder], limit: int) -> list[Kernel]:
    """Some kinds are in every kernel. Leaving kernels healthy can only hide a defect.

    Those of the family's own probe come first, then those of other per-SM probes, then the rest.
    """

    def rank(holder: Holder) -> tuple[bool, bool, float]:
        name = holder.kernel.name
        share = holder.safe_sites / holder.statements
        return name.startswith(f"sm_{kind.family}"), name.startswith("sm_"), share

    usable = sorted((holder for holder in holders if holder.safe_sites), key=rank, reverse=True)
    return [holder.kernel for holder in usable[:limit]]


def assemble(kernel: Kernel, kind: Kind, cache: Path) -> Path:
    text = rewrite(kernel, kind)
    image = cache / f"{hashlib.sha256(text.encode()).hexdigest()[:32]}.cubin"
    if not image.exists():
        source, partial = (image.with_suffix(f".{os.getpid()}.{end}") for end in ("ptx", "part"))
        source.write_text(text)
        # As in the build, no multiplication may be fused with an addition.
        command = ["ptxas", f"-arch={kernel.target}", "--fmad=false", f"-o={partial}", str(source)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise AssemblyError(f"{kernel.name} does not assemble: {done.stderr[:500]}")
        source.unlink()
        partial.rename(image)
    return image
