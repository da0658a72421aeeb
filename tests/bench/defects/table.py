"""The table in device memory that tells rewritten kernels their defects: a row for each SM."""

import struct
from collections.abc import Mapping

SYMBOL = "defect_table"  # shim.c has the name too
SM_LIMIT = 256
SLOTS = ("a", "b", "c", "d")  # three operands and the result
RESULT = "d"

# A defect fires in the lane `place` (1 + 32 * scheduler + lane; 0 for none) when a random word is
# at most `chance` and each slot x has (x & mask) == value and (x & some) >= least. It then zeroes
# the result's bits `zero`; if none of those is set, it inverts the bits `flip`.
FIELDS = (
    *("place", "chance", "seed", "flip", "zero", "fired"),
    *(f"{name}_{slot}" for slot in SLOTS for name in ("mask", "value")),
    *(f"{name}_{slot}" for slot in ("a", RESULT) for name in ("some", "least")),
)
ROW = struct.Struct(f"<{len(FIELDS)}Q")
SIZE = SM_LIMIT * ROW.size


def offset(name: str) -> int:
    return 8 * FIELDS.index(name)


def pack(rows: Mapping[int, Mapping[str, int]]) -> bytes:
    table = bytearray(SIZE)
    for sm, row in rows.items():
        ROW.pack_into(table, sm * ROW.size, *(row.get(name, 0) for name in FIELDS))
    return bytes(table)


def times_fired(tables: bytes, sm: int) -> int:
    """Over the tables that the shim read back, one for each rewritten kernel that was loaded."""
    starts = range(sm * ROW.size + offset("fired"), len(tables), SIZE)
    return sum(int.from_bytes(tables[start : start + 8], "little") for start in starts)
