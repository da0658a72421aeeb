"""Finds what steers a kernel: the values that reach an address, a branch or a barrier.

A defect in such a value could hang the card or fault, so the campaign leaves them alone. The
analysis ignores the order of instructions, and so errs towards calling a value steering. Its one
exception is a comparison of data that only skips some straight code, as when a kernel notes a
mismatch: that is harmless whichever way it goes.
"""

import re
from collections import defaultdict
from collections.abc import Mapping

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


def reach(start: set[Value], edges: Mapping[Value, set[Value]]) -> set[Value]:
    reached: set[Value] = set()
    while start:
        reached |= start
        start = set().union(*(edges.get(value, ()) for value in start)) - reached
    return reached


def skipped_by(statements: list[Statement], index: int) -> range | None:
    """What a branch jumps over, if it goes forward and no thread can wait, loop or leave there."""
    labels = set(statements[index].operands)
    for end in range(index + 1, len(statements)):
        statement = statements[end]
        if statement.operation == "bra":
            labels.add(statement.operands[0])
        elif CONTROL.match(statement.opcode) or ".sync" in statement.opcode:
            return None
        elif not statement.opcode:
            labels.discard(statement.text.rstrip(": "))
            if not labels:
                return range(index + 1, end)
    return None


class Flow:
    """Which values are made from which."""

    def __init__(self, statements: list[Statement]) -> None:
        self.sources: defaultdict[Value, set[Value]] = defaultdict(set)
        self.uses: defaultdict[Value, set[Value]] = defaultdict(set)
        self.steers: set[Value] = set()
        self.skips: set[Value] = set()  # the conditions of harmless branches
        self.loaded: set[Value] = set()
        # Since the last label. nvcc starts several variables of a loop by copying one zero.
        self.constants: set[Value] = set()
        places: defaultdict[Value, list[int]] = defaultdict(list)
        for index, statement in enumerate(statements):
            for register in statement.registers.values():
                places[register].append(index)
        for index, statement in enumerate(statements):
            if statement.operation == "bra" and (skipped := skipped_by(statements, index)):
                self.add_skip(statements, skipped, places)
            elif statement.opcode:
                self.add(statement)
            elif statement.text.endswith(":"):
                self.constants.clear()

    def add(self, statement: Statement) -> None:
        outputs, inputs, steers = roles(statement)
        self.steers |= steers
        copies_constant = statement.operation == "mov" and inputs <= self.constants
        self.constants -= outputs
        if copies_constant and not statement.guard:
            self.constants |= outputs
            return
        for output in outputs:
            self.sources[output] |= inputs
        for each in inputs:
            self.uses[each] |= outputs
        if statement.operation in READS and not re.search(r"\.(param|const)", statement.opcode):
            self.loaded |= outputs

    def add_skip(
        self, statements: list[Statement], skipped: range, places: Mapping[Value, list[int]]
    ) -> None:
        """What the skipped code leaves behind depends on the branch's condition."""
        branch = statements[skipped.start - 1]
        condition = branch.registers_in(branch.guard)
        self.skips |= condition
        for statement in (statements[i] for i in skipped if statements[i].opcode):
            for output in roles(statement)[0]:
                if output not in places or any(i not in skipped for i in places[output]):
                    self.sources[output] |= condition

    def bounds_checks(self, steering: set[Value]) -> set[Value]:
        """The conditions of harmless branches that compare indexes, and so may guard an access."""
        data = reach(set(self.loaded), self.uses)
        logic = {value: set(filter(is_predicate, made)) for value, made in self.sources.items()}
        checks = set()
        for predicate in reach(set(self.skips), logic):
            compared = (self.sources.get(predicate, set()) - logic.get(predicate, set())) & data
            if predicate not in data or compared & steering:
                checks.add(predicate)
        return checks


def is_predicate(value: Value) -> bool:
    return isinstance(value, Register) and value.width == 1


def steering_values(statements: list[Statement]) -> set[Value]:
    flow = Flow(statements)
    steering = reach(set(flow.steers), flow.sources)
    while more := flow.bounds_checks(steering) - steering:
        steering |= reach(more, flow.sources)
    return steering
