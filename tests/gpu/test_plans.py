"""Every variant's plan fits each card of tests/sim/models.h: its memory, shared memory, threads and
registers, and a launch of under a millisecond. Nothing is launched, and the lengths are estimates.
"""

import collections
import functools
import json
import os
import re
import secrets
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import BUILD, PRELOAD, kernel_images
from test_disassembly import CUOBJDUMP, PATH

pytestmark = pytest.mark.skipif(bool(PRELOAD), reason="no sanitizer changes a plan")

MODELS = re.findall(r'\{"(\w+)",', (Path(__file__).parents[1] / "sim/models.h").read_text())
SIZES = ["smallest", "light", "full", "soak"]

SM_REGISTERS = 65536
BLOCK_THREADS = 1024
LAUNCH_SECONDS = 1e-3
# Measured on an H200: its longest launches, and the lowest share of a unit's peak
# that a rate reaches, which is that of bf16 in sm_tensor.
LONGEST_ON_H200 = 0.63e-3
LONGEST_PROGRAM_ON_H200 = 0.4e-3
EFFICIENCY = 0.6


@functools.cache
def plan(model, size):
    spec = f"{model}+busy" if size == "smallest" else model
    environment = {
        "LD_LIBRARY_PATH": str(BUILD / "sim"),
        "GPU_SIM": spec,
        "GPU_SIM_HOST": str(secrets.randbits(31)),
    }
    output = subprocess.check_output([BUILD / "tests/gpu/plans", size], env=environment, text=True)
    lines = [json.loads(line) for line in output.splitlines()]
    assert {"finished": True} in lines, output[-1000:]

    def having(key):
        return [SimpleNamespace(**line) for line in lines if key in line]

    return SimpleNamespace(card=having("hertz")[0], launches=having("launch"), runs=having("run"))


@functools.cache
def built_kernels():
    """{architecture: {kernel: (registers of a thread, static shared bytes)}}"""
    found = {}
    for image in kernel_images():
        usage = subprocess.run(
            [CUOBJDUMP, "-res-usage", image],
            env=os.environ | {"PATH": PATH},
            capture_output=True,
            text=True,
            check=False,
        ).stdout
        for section in usage.split("arch = sm_")[1:]:
            rows = re.findall(r"Function (\w+):\s+REG:(\d+) STACK:\d+ SHARED:(\d+)", section)
            kernels = found.setdefault(int(re.match(r"\d+", section)[0]), {})
            kernels |= {name: (int(registers), int(shared)) for name, registers, shared in rows}
    return found


def is_hoppers(launch):
    """Its kernel is in the image that only compute capability 9.0 loads."""
    return "wgmma" in launch.launch or launch.launch == "sm_copy_cluster_exchange"


def launches(model, size):
    planned = plan(model, size)
    return [
        each for each in planned.launches if planned.card.capability == 90 or not is_hoppers(each)
    ]


def sharing_an_sm(model, size):
    """The launches of which a block each must fit on one SM together."""
    heater = None
    for launch in launches(model, size):
        if getattr(launch, "heater", "") == "beside":
            heater = launch
        elif heater and (heater.probe, heater.variant) == (launch.probe, launch.variant):
            yield [heater, launch]
        else:
            yield [launch] * (2 if launch.probe == "sm_programs" else 1)


def reserved_shared(card):
    """What the driver adds to each block's. An SM has as much more than one block can ask for."""
    return 1024 if card.capability >= 80 else 0


def float_lanes(card):
    return 64 if card.capability < 86 else 128


def matrix_rate(card, instruction):
    """Operations a cycle in one SM, from NVIDIA's papers on each architecture."""
    if "f64" in instruction:
        return 2 * float_lanes(card) / card.fp64_ratio
    halves = {80: 2048, 90: 4096, 100: 4096, 103: 4096}.get(card.capability, 1024)
    return halves / 2 if "tf32" in instruction else halves


def instruction_rate(card, launch):
    """Results a cycle in one SM, from the programming guide's table of throughput."""
    if "f64" in launch.instruction:
        return min(16 if launch.probe == "sm_convert" else 64, float_lanes(card) / card.fp64_ratio)
    rates = {"sm_int": 64, "sm_fp32": float_lanes(card), "sm_half": 64, "sm_mixed": 64}
    return rates.get(launch.probe, 16)


def counted_cycles(card, launch):
    """At the peak of the unit that does the work."""
    is_matrix = launch.probe in ("sm_tensor", "sm_wgmma")
    if hasattr(launch, "operations"):
        if is_matrix:
            return launch.operations / matrix_rate(card, launch.instruction)
        lanes = float_lanes(card)
        fused = {"sm_fp32": 2 * lanes, "sm_fp64": 2 * lanes / card.fp64_ratio}
        return launch.operations / fused.get(launch.probe, instruction_rate(card, launch))
    if is_matrix:
        depth, result = re.search(r"k(\d+)\.(?:row\.col\.)?(\w+)", launch.instruction).groups()
        products = launch.results * int(depth) * (2 if result == "f16" else 1)
        return 2 * products / matrix_rate(card, launch.instruction)
    return launch.results / instruction_rate(card, launch)


def relative_cycles(card, launch):
    """For work that has no count of operations: a figure to compare only with another card's."""
    if hasattr(launch, "steps"):
        return launch.steps
    slowness = 1 + launch.doubles / 100 * (card.fp64_ratio / 2 - 1)
    return launch.rounds * launch.threads * slowness / float_lanes(card)


def estimated_seconds(card, launch, size):
    if hasattr(launch, "bytes"):
        return launch.bytes / (0.9 * card.peak)
    if hasattr(launch, "results") or hasattr(launch, "operations"):
        return counted_cycles(card, launch) / EFFICIENCY / card.hertz
    known = plan("h200", size)
    longest = LONGEST_PROGRAM_ON_H200 if hasattr(launch, "rounds") else LONGEST_ON_H200
    there = next(each for each in known.launches if each.launch == launch.launch)
    ratio = relative_cycles(card, launch) / relative_cycles(known.card, there)
    return longest * ratio * known.card.hertz / card.hertz


every_model = pytest.mark.parametrize("model", MODELS)


@every_model
def test_a_variant_is_left_out_only_where_the_card_is_too_old(model):
    for size in SIZES:
        planned = plan(model, size)
        left_out = {run.run for run in planned.runs if run.outcome in ("skipped", "unsupported")}
        assert left_out == {run.run for run in planned.runs if run.since > planned.card.capability}
        assert len(planned.runs) - len(left_out) > 200
    assert any(run.run.startswith("sm_programs/") for run in plan(model, "smallest").runs)


@every_model
def test_the_blocks_on_an_sm_fit_its_shared_memory_and_threads(model):
    for size in SIZES:
        card = plan(model, size).card
        reserved = reserved_shared(card)
        for blocks in sharing_an_sm(model, size):
            assert sum(each.shared + reserved for each in blocks) <= card.shared + reserved, blocks
            assert sum(each.threads for each in blocks) <= card.sm_threads, blocks
            assert 0 < blocks[-1].threads <= BLOCK_THREADS, blocks
            assert getattr(blocks[-1], "shared_needed", 0) <= blocks[-1].shared, blocks


@pytest.mark.parametrize("size", SIZES)
def test_a_launch_waits_for_the_one_before_it_if_it_has_scratch_memory(size):
    """Runs share that memory, and the simulator never overlaps two launches."""
    dense = [each for each in launches("h200", size) if hasattr(each, "waits_first")]
    waiting = {each.launch for each in dense if each.waits_first}
    assert waiting == {each.launch for each in dense if each.scratch}
    assert {"sm_copy_bulk", "sm_copy_tensor_2d", "sm_copy_reduce_f32"} <= waiting


def test_a_soak_s_round_has_six_light_exams_worth_and_more_of_what_those_can_least_afford():
    def asked(size):
        counts = collections.Counter()
        for each in launches("h200", size):
            if hasattr(each, "results") or hasattr(each, "rounds"):
                counts[each.probe, each.variant] += getattr(each, "results", 0) or each.rounds
        return counts

    light, soak = asked("light"), asked("soak")
    assert len(light) > 300 and all(soak[each] >= 6 * count for each, count in light.items())
    for variant in (("sm_int", "vote.sync.ballot.b32"), ("sm_registers", "local_8")):
        assert soak[variant] >= 6 * 10_000 * 128, variant


@every_model
def test_the_exam_reaches_every_sm_and_programs_every_warp_slot(model):
    card = plan(model, "soak").card
    heated = [blocks[1] for blocks in sharing_an_sm(model, "soak") if blocks[0] is not blocks[-1]]
    assert len(heated) > 200
    for launch in heated:
        assert launch.blocks == card.sms and 2 * launch.shared > card.shared, launch
    programs = [each for each in launches(model, "light") if hasattr(each, "rounds")]
    assert {each.blocks * each.threads for each in programs} == {card.sms * card.sm_threads}


@every_model
def test_the_blocks_on_an_sm_fit_its_registers(model):
    """With the code that the card would load, so only in a build for its architecture."""
    if not CUOBJDUMP:
        pytest.skip("needs cuobjdump")
    card = plan(model, "full").card
    fitting = set(built_kernels()) & set(range(card.capability // 10 * 10, card.capability + 1))
    if not fitting:
        pytest.skip("the kernels were not built for this card")
    kernels = built_kernels()[max(fitting)]
    for size in SIZES:
        for blocks in sharing_an_sm(model, size):
            assert all(each.launch in kernels for each in blocks), blocks
            # A thread is given registers in eights.
            registers = sum(-(-kernels[each.launch][0] // 8) * 8 * each.threads for each in blocks)
            assert registers <= SM_REGISTERS, blocks
            assert all(kernels[each.launch][1] <= reserved_shared(card) for each in blocks), blocks


@every_model
def test_no_launch_is_estimated_at_a_millisecond(model):
    """But for a heater's, which lasts until it is told to stop."""
    too_long = {
        f"{size}: {launch.probe}/{launch.variant}": round(seconds * 1e3, 2)
        for size in SIZES
        for launch in launches(model, size)
        if not hasattr(launch, "heater")
        and (seconds := estimated_seconds(plan(model, size).card, launch, size)) >= LAUNCH_SECONDS
    }
    assert not too_long, json.dumps(too_long, indent=0)
