"""Finds what steers a kernel: the values that reach an address, a branch or a barrier.

A defect in such a value could hang the card or fault, so the campaign leaves them alone. The
analysis ignores the order of instructions, and so errs towards calling a value steering.
"""

import re
from collections import defaultdict

from ptx import Register, Statement

# Every operand of these steers.
CONTROL = re.compile(
    r"(bra|brx|call|ret|exit|trap|bar|barrier|mbarrier|cp|fence|membar|nanosleep|prefetchu?|elect"
    r"|tensormap|discard|applypriority|alloca|stackrestore|st\.param|st\.async|red\.async)\b"
)
COLLECTIVES = {"shfl", "vote", "match", "redux"}  # the last operand says who takes part
READS = {"ld", "ldu", "ldmatrix", "atom"}
WRITES = {"st", "stmatrix", "atom", "red"}
POLL = re.compile(r"^atom|\.(volatile|relaxed|acquire|cv)\b")
CARRY = Register("carry", -1, 1)

Value = Register | str  # a register, or all of a state space
WRITABLE = ("global", "shared", "local")


def spaces(statement: Statement) -> list[str]:
    named = re.findall(r"\.(global|shared|local|param|const)\b", statement.opcode)
    return named or list(WRITABLE)


def roles(statement: Statement) -> tuple[set[Value], set[Value], set[Value]]:
    """What the statement sets, what that depends on, and what steers it."""
    operation, operands, named = statement.operation, statement.operands, statement.registers_in
    if CONTROL.match(statement.opcode):
        return set(), set(), set(statement.registers.values())
    has_result = bool(operands) and not operands[0].startswith("[")
    outputs: set[Value] = set(named(operands[0]) if has_result else ())
    inputs: set[Value] = set(named(statement.guard, *operands[has_result:]))
    steers: set[Value] = set(named(*(each for each in operands if each.startswith("["))))
    if operation in COLLECTIVES:
        steers |= named(operands[-1])
    if operation == "wgmma":
        steers |= named(*(each for each in operands if not each.startswith("{")))
    if steers or ".sync" in statement.opcode:
        steers |= named(statement.guard)
    if operation in READS:
        # Without a poll, what a kernel reads from global memory was written before its launch.
        polls = POLL.search(statement.opcode)
        inputs |= {space for space in spaces(statement) if space != "global" or polls}
    if operation in WRITES:
        outputs |= set(spaces(statement))
    if ".cc" in statement.opcode:
        outputs.add(CARRY)
    if operation in ("addc", "subc", "madc"):
        inputs.add(CARRY)
    return outputs, inputs, steers


def steering_values(statements: list[Statement]) -> set[Value]:
    sources: defaultdict[Value, set[Value]] = defaultdict(set)
    pending: set[Value] = set()
    for statement in statements:
        if statement.opcode:
            outputs, inputs, steers = roles(statement)
            pending |= steers
            for output in outputs:
                sources[output] |= inputs
    steering: set[Value] = set()
    while pending:
        steering |= pending
        pending = set().union(*(sources[value] for value in pending)) - steering
    return steering
