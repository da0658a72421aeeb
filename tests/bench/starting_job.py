"""The least of jobs: makes a context, and samples free memory until its standard input closes.

It prints a line when it has the context, and at the end the least and the most bytes that it saw
free. With --wait it starts CUDA, prints a line, and makes the context only once it has read one.
"""

import ctypes
import select
import sys


def main() -> None:
    cuda = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: object) -> None:
        if result := getattr(cuda, name)(*arguments):
            sys.exit(f"{name} failed with error {result}")

    context = ctypes.c_void_p()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    call("cuInit", 0)
    if "--wait" in sys.argv:
        print("waiting", flush=True)
        input()
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    seen: set[int] = set()
    while not seen or not select.select([sys.stdin], [], [], 0.001)[0]:
        call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
        if not seen:
            print("started", flush=True)
        seen.add(free.value)
    print(min(seen), max(seen))


if __name__ == "__main__":
    main()
