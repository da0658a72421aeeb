"""Rewrites a kernel so that one kind of instruction misbehaves as the table of defects says.

The added code has no branch, so a warp stays converged, and with an empty table it changes nothing.
"""

import re

import table
from kinds import Kind, Target
from ptx import Kernel, Statement, elements
from sites import Sites

ACCUMULATORS_PER_TILE = 4
THREAD_LIMIT = re.compile(r"\.(maxntid|reqntid|maxnreg)\b")

DECLARATIONS = """
.reg .pred %d_fire, %d_test;
.reg .b32 %d_home, %d_now, %d_state, %d_count;
.reg .b64 %d_row;
.reg .b16 %d_t16, %d_x16, %d_copy16_<8>;
.reg .b32 %d_t32, %d_x32, %d_copy32_<8>;
.reg .b64 %d_t64, %d_x64, %d_copy64_<8>;
"""
FIND_ROW = f"""
mov.u32 %d_home, %smid;
mov.u64 %d_row, {table.SYMBOL};
mad.wide.u32 %d_row, %d_home, {table.ROW.size}, %d_row;
"""
# %d_home is this SM in the defective lane, and no SM in the others.
START = """
mov.u32 %d_now, %warpid;
and.b32 %d_now, %d_now, 3;
mov.u32 %d_t32, %laneid;
mad.lo.u32 %d_now, %d_now, 32, %d_t32;
add.u32 %d_now, %d_now, 1;
setp.eq.u32 %d_test, %d_now, %d_place_32;
selp.b32 %d_home, %d_home, -1, %d_test;
mov.u32 %d_state, %clock;
mov.u32 %d_t32, %tid.x;
mad.lo.u32 %d_state, %d_t32, 0x9e3779b1, %d_state;
xor.b32 %d_state, %d_state, %d_seed_32;
mov.u32 %d_count, 0;
"""
# A preempted block may resume on another SM, so each site asks where it is.
ARM = """
mov.u32 %d_now, %smid;
setp.eq.u32 %d_fire, %d_now, %d_home;
mad.lo.u32 %d_state, %d_state, 747796405, 2891336453;
setp.le.and.u32 %d_fire, %d_state, %d_chance_32, %d_fire;
"""


def guarded(statement: Statement) -> str:
    return f"@{statement.guard} " if statement.guard else ""


def arm(statement: Statement) -> str:
    guard = f"setp.eq.and.u32 %d_test, 0, 0, {statement.guard};\n" if statement.guard else ""
    return ARM + guard + ("and.pred %d_fire, %d_fire, %d_test;\n" if guard else "")


def width_of(statement: Statement, operand: str, otherwise: int = 32) -> int:
    register = statement.registers.get(operand)
    return register.width if register else max(16, otherwise)


def as_bits(operand: str) -> str:
    """Floating-point literals are written as their bits already."""
    return re.sub(r"^0[fdFD](?=[0-9a-fA-F]{8})", "0x", operand)


def watch(slot: str, operand: str, w: int) -> str:
    text = f"and.b{w} %d_t{w}, {as_bits(operand)}, %d_mask_{slot}_{w};\n"
    text += f"setp.eq.and.b{w} %d_fire, %d_t{w}, %d_value_{slot}_{w}, %d_fire;\n"
    if f"some_{slot}" in table.FIELDS:
        text += f"and.b{w} %d_t{w}, {as_bits(operand)}, %d_some_{slot}_{w};\n"
        text += f"setp.ge.and.u{w} %d_fire, %d_t{w}, %d_least_{slot}_{w}, %d_fire;\n"
    return text


def change(value: str, w: int) -> str:
    """Leaves in %d_t the bits to invert, and counts the firing."""
    return f"""and.b{w} %d_t{w}, {value}, %d_zero_{w};
setp.eq.b{w} %d_test, %d_t{w}, 0;
selp.b{w} %d_t{w}, %d_flip_{w}, %d_t{w}, %d_test;
@%d_fire add.u32 %d_count, %d_count, 1;
"""


def corrupt(register: str, w: int) -> str:
    if w == 1:
        text = f"selp.b32 %d_x32, 1, 0, {register};\n{corrupt('%d_x32', 32)}"
        return text + f"setp.ne.b32 {register}, %d_x32, 0;\n"
    text = watch(table.RESULT, register, w) + change(register, w)
    return text + f"@%d_fire xor.b{w} {register}, {register}, %d_t{w};\n"


def corrupt_each(statement: Statement, names: list[str]) -> str:
    known = [name for name in names if name in statement.registers]
    return "".join(arm(statement) + corrupt(name, width_of(statement, name)) for name in known)


def with_wrong_result(statement: Statement, kind: Kind) -> str:
    result = elements(statement.operands[0])[0]
    if result not in statement.registers:
        return statement.text
    text = arm(statement)
    for slot, format_, operand in zip(
        table.SLOTS, kind.operands, statement.operands[1:], strict=False
    ):
        first = elements(operand)[0]
        text += watch(slot, first, width_of(statement, first, format_.width * format_.count))
    return f"{text}{statement.text}\n{corrupt(result, width_of(statement, result))}"


def with_wrong_accumulators(statement: Statement, _: Kind) -> str:
    """The product is asynchronous: this waits for it, and fences the registers for the next."""
    guard = guarded(statement)
    text = f"{statement.text}\n{guard}wgmma.commit_group.sync.aligned;\n"
    text += f"{guard}wgmma.wait_group.sync.aligned 0;\n"
    text += corrupt_each(statement, elements(statement.operands[0])[::ACCUMULATORS_PER_TILE])
    return f"{text}{guard}wgmma.fence.sync.aligned;"


def with_wrong_load(statement: Statement, _: Kind) -> str:
    return f"{statement.text}\n{corrupt_each(statement, elements(statement.operands[0]))}"


def with_wrong_store(statement: Statement, _: Kind) -> str:
    address, values, *rest = statement.operands
    text, stored = "", elements(values)
    for i, name in enumerate(stored):
        if name in statement.registers:
            w = width_of(statement, name)
            stored[i] = f"%d_copy{w}_{i}"
            text += f"mov.b{w} {stored[i]}, {name};{arm(statement)}{corrupt(stored[i], w)}"
    values = "{" + ", ".join(stored) + "}" if values.startswith("{") else stored[0]
    return f"{text}{guarded(statement)}{statement.opcode} {', '.join([address, values, *rest])};"


def with_wrong_update(statement: Statement, kind: Kind) -> str:
    address, operand = statement.operands[statement.operation == "atom" :][:2]
    w = kind.result.width * kind.result.count
    space = ".global" if ".global" in statement.opcode else ""
    return f"""{arm(statement)}{watch("a", operand, w)}{statement.text}
@%d_fire ld.volatile{space}.b{w} %d_x{w}, {address};
{change(f"%d_x{w}", w)}@%d_fire red{space}.xor.b{w} {address}, %d_t{w};"""


def with_wrong_copy(statement: Statement, _: Kind) -> str:
    text = f"{statement.text}\ncp.async.wait_all;\n"
    base, _plus, start = statement.operands[0].strip("[]").partition("+")
    for step in range(0, int(statement.operands[2], 0), 4):
        address = f"[{base}+{int(start or '0', 0) + step}]"
        text += f"{arm(statement)}@%d_fire ld.shared.b32 %d_x32, {address};\n"
        text += f"{corrupt('%d_x32', 32)}@%d_fire st.shared.b32 {address}, %d_x32;\n"
    return text


REWRITERS = {
    Target.RESULT: with_wrong_result,
    Target.ACCUMULATORS: with_wrong_accumulators,
    Target.LOADED: with_wrong_load,
    Target.ARRIVED: with_wrong_load,
    Target.STORED: with_wrong_store,
    Target.DEPARTING: with_wrong_store,
    Target.UPDATED: with_wrong_update,
    Target.COPIED: with_wrong_copy,
}


def report_count() -> str:
    return f"""setp.ne.u32 %d_test, %d_count, 0;
cvt.u64.u32 %d_t64, %d_count;
@%d_test red.global.add.u64 [%d_row+{table.offset("fired")}], %d_t64;
mov.u32 %d_count, 0;
"""


def load_fields(code: str) -> str:
    """Declares and loads the fields of the row that `code` uses, in the widths that it uses."""
    used = sorted(set(re.findall(rf"%d_({'|'.join(table.FIELDS)})_(\d+)\b", code)))
    return "".join(
        f".reg .b{w} %d_{name}_{w};\nld.global.b{w} %d_{name}_{w}, [%d_row+{table.offset(name)}];\n"
        for name, w in used
    )


def rewrite(kernel: Kernel, kind: Kind) -> str:
    """A module that holds this kernel alone."""
    sites = Sites(kernel)
    lines = [
        report_count() + statement.text
        if statement.operation in ("ret", "exit")
        else statement.text
        for statement in sites.statements
    ]
    for index in sites.safe(kind):
        lines[index] = REWRITERS[kind.target](sites.statements[index], kind)
    code = START + "\n".join(lines)
    # The added registers must not make a launch fail.
    limit = "" if THREAD_LIMIT.search(kernel.head) else ".maxntid 1024\n"
    return (
        f"{kernel.preamble}\n.visible .global .align 8 .b8 {table.SYMBOL}[{table.SIZE}];\n"
        f"{kernel.head}{limit}{{{DECLARATIONS}{FIND_ROW}{load_fields(code)}{code}\n}}\n"
    )
