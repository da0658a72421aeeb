"""The layouts of operands and results, and values drawn in them."""

import math
import random
from dataclasses import dataclass

DISTRIBUTIONS = ("normal", "uniform", "large", "small")


def mask_of(bits: list[int]) -> int:
    return sum(1 << bit for bit in bits)


@dataclass(frozen=True)
class Format:
    """One or more elements side by side in a register. With no exponent they are integers."""

    width: int
    exponent: int = 0
    count: int = 1
    unused: int = 0  # low bits of the mantissa that the hardware ignores or leaves zero
    extreme: float = 0  # about the size of a large value; a small one is its reciprocal
    has_infinity: bool = True

    @property
    def mantissa(self) -> int:
        return self.width - self.exponent - 1 if self.exponent else self.width

    def across(self, low: int, high: int) -> list[int]:
        return [self.width * i + bit for i in range(self.count) for bit in range(low, high)]

    @property
    def bits(self) -> list[int]:
        return self.across(self.unused, self.width)

    @property
    def mantissa_bits(self) -> list[int]:
        return self.across(self.unused, self.mantissa)

    @property
    def scale_bits(self) -> list[int]:
        """Signs and exponents."""
        return self.across(self.mantissa, self.width)

    def encode(self, value: float) -> int:
        """One floating-point element, rounded towards zero and saturated."""
        bias = 2 ** (self.exponent - 1) - 1
        power = max(math.frexp(value)[1] - 1, 1 - bias) if value else 1 - bias
        significand = int(math.ldexp(abs(value), self.mantissa - power))
        magnitude = ((power + bias - 1) << self.mantissa) + significand
        largest = ((2**self.exponent - 1) << self.mantissa) - 1
        return int(min(magnitude, largest)) | (value < 0) << (self.width - 1)

    def draw_element(self, distribution: str, source: random.Random, positive: bool) -> int:
        if not self.exponent:
            return {
                "normal": round(source.gauss(0, 2 ** (self.width / 3))) % (1 << self.width),
                "uniform": source.getrandbits(self.width),
                "large": (1 << self.width - 1) - 1 - source.getrandbits(self.width // 2),
                "small": source.getrandbits(self.width // 4 + 1),
            }[distribution]
        near_one = source.choice((-1, 1)) * source.uniform(0.5, 2)
        value = {
            "normal": source.gauss(0, 1),
            "uniform": source.random(),
            "large": near_one * self.extreme,
            "small": near_one / self.extreme,
        }[distribution]
        return self.encode(abs(value) if positive else value)

    def draw(self, distribution: str, source: random.Random, positive: bool = False) -> int:
        return sum(
            self.draw_element(distribution, source, positive) << self.width * i
            for i in range(self.count)
        )


FORMATS = {
    "f64": Format(64, 11, extreme=1e150),
    "f32": Format(32, 8, extreme=1e20),
    "tf32": Format(32, 8, unused=13, extreme=1e20),
    "f16": Format(16, 5, extreme=1e4),
    "bf16": Format(16, 8, extreme=1e20),
    "f16x2": Format(16, 5, count=2, extreme=1e4),
    "bf16x2": Format(16, 8, count=2, extreme=1e20),
    "e4m3x2": Format(8, 4, count=2, extreme=100, has_infinity=False),
    "e5m2x2": Format(8, 5, count=2, extreme=1e4),
    "e4m3x4": Format(8, 4, count=4, extreme=100, has_infinity=False),
    "e5m2x4": Format(8, 5, count=4, extreme=1e4),
    # Sums of products, which reach only as far as their factors allow.
    "f16_sum": Format(32, 8, extreme=1e7),
    "fp8_sum": Format(32, 8, unused=10, extreme=1e3, has_infinity=False),
    "i8_sum": Format(20),
    "i64": Format(64),
    "i32": Format(32),
    "i8": Format(8),
    "i8x4": Format(8, count=4),
    "shift": Format(5),
    "truth": Format(1),
}
