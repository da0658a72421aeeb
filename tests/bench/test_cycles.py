"""The arithmetic by which the benchmark of cycles finds what a job has lost."""

import pytest

from cycles import delays


def test_a_cycle_is_charged_with_its_echo_and_the_next_turn_is_not(tmp_path):
    # By the millisecond at which a product begins: the cycle, the rebound and the echo.
    extra = {2300: 40, 2400: -1, 2401: -1, 3400: 6}
    lines, now = [], 0
    while now < 9000:
        milliseconds = 2 + extra.get(now, 0)
        now += milliseconds
        lines.append(f"{now / 1000} {milliseconds}\n")
    log = tmp_path / "job.log"
    log.write_text("".join(lines) + "9.0")
    assert delays(log, [2, 5]) == pytest.approx([44, 0])
