"""A PyTorch job that multiplies matrices back to back on a card that it has all but filled.

Each line of standard input is an order: "hold BYTES" leaves that much free, and "churn BYTES" also
keeps giving up to 8 GiB back to the driver and taking it again. It answers each order with the
bytes that are free, and with the allocations and the out-of-memory errors since the last.
"""

import random
import select
import sys

import torch  # type: ignore[import-not-found]

BLOCK = 2**30
CHURNED_BLOCKS = 8


def allocate(size: int) -> torch.Tensor:
    return torch.empty(size, dtype=torch.uint8, device="cuda")


def main() -> None:
    matrix = torch.randn(8192, 8192, dtype=torch.bfloat16, device="cuda")
    product = matrix @ matrix
    blocks = [allocate(BLOCK).zero_() for _ in range(CHURNED_BLOCKS)]
    ballast: list[torch.Tensor] = []
    allocations = errors = 0
    while order := sys.stdin.readline().split():
        ballast.clear()
        torch.cuda.empty_cache()
        ballast.append(allocate(torch.cuda.mem_get_info()[0] - int(order[1])))
        print(torch.cuda.mem_get_info()[0], allocations, errors, flush=True)
        allocations = errors = 0
        while not select.select([sys.stdin], [], [], 0)[0]:
            for _ in range(16):
                torch.matmul(matrix, matrix, out=product)
            torch.cuda.synchronize()
            if order[0] == "churn":
                del blocks[random.randrange(CHURNED_BLOCKS) :]
                torch.cuda.empty_cache()
                try:
                    while len(blocks) < CHURNED_BLOCKS:
                        allocations += 1
                        blocks.append(allocate(BLOCK).zero_())
                except torch.cuda.OutOfMemoryError:
                    errors += 1


if __name__ == "__main__":
    main()
