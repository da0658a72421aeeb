"""The opcode benchmark's reading of the profiler, and its arithmetic."""

from collections import Counter

import opcodes

PROFILE = f"""==PROF== Connected to process 1
"ID","sass__inst_executed_per_opcode","{opcodes.METRIC}"
"","inst","inst"
"0","1,030 (FFMA: 1,000; BRA: 30)","1,030 (FFMA.FTZ: 1,000; BRA: 30)"
"1","7 (HGMMA: 2; BRA: 5)","7 (BRA: 5; HGMMA.64x8x16.F32: 2; EXIT: 0)"
"""


def test_counts_come_from_the_metric_s_column_of_every_launch():
    assert opcodes.parse_counts(PROFILE) == {"FFMA.FTZ": 1000, "BRA": 35, "HGMMA.64x8x16.F32": 2}


def test_a_saved_profile_is_used_again(tmp_path):
    counts = opcodes.parse_counts(PROFILE)
    opcodes.save(tmp_path / "llama.txt", counts)
    assert opcodes.model_profile("llama", tmp_path) == counts


def test_coverage_is_weighed_by_the_model_s_instructions():
    model, exam = Counter({"FFMA": 70, "FFMA.SAT": 20, "BRA": 10}), Counter({"FFMA": 1})
    head, *missing = opcodes.compare("m", model, exam).splitlines()
    assert head.startswith("m: 70.00% of instructions covered; 2 of 3 opcodes missing, 1 of them")
    assert [line.split()[1:] for line in missing] == [["FFMA.SAT", "arithmetic"], ["BRA"]]
    assert "90.00%" in opcodes.compare("m", opcodes.without_modifiers(model), exam)
