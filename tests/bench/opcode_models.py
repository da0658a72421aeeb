"""One training step of a model, between the marks that Nsight Compute profiles.

Usage: opcode_models.py llama|fp8|convolution
"""

import sys
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

# A layer of Llama 3 8B.
WIDTH, HEADS, KEY_HEADS, HIDDEN, TOKENS = 4096, 32, 8, 14336, 4096
HEAD_WIDTH = WIDTH // HEADS


def scaled_product(left: Tensor, right: Tensor, left_type: torch.dtype) -> Tensor:
    """left @ right.T in fp8, each scaled to fill its type's range."""

    def quantize(values: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        scale = values.abs().amax().float().clamp(min=1e-12) / torch.finfo(dtype).max
        return (values.float() / scale).to(dtype).contiguous(), scale

    a, a_scale = quantize(left, left_type)
    b, b_scale = quantize(right, torch.float8_e4m3fn)
    return torch._scaled_mm(a, b.t(), a_scale, b_scale, out_dtype=torch.bfloat16)


class Fp8Product(torch.autograd.Function):
    """A linear layer with e4m3 values and e5m2 gradients."""

    @staticmethod
    def forward(context: torch.autograd.function.FunctionCtx, x: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(x, weight)
        return scaled_product(x, weight, torch.float8_e4m3fn)

    @staticmethod
    def backward(context: torch.autograd.function.FunctionCtx, slope: Tensor) -> tuple[Tensor, ...]:
        x, weight = context.saved_tensors
        return (
            scaled_product(slope, weight.t(), torch.float8_e5m2),
            scaled_product(slope.t(), x.t(), torch.float8_e5m2),
        )


class Fp8Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.linear = nn.Linear(WIDTH, HIDDEN, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return functional.gelu(Fp8Product.apply(self.norm(x), self.linear.weight))


class FeedForward(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.RMSNorm(WIDTH)
        self.gate, self.up = (nn.Linear(WIDTH, HIDDEN, bias=False) for _ in range(2))
        self.down = nn.Linear(HIDDEN, WIDTH, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        normal = self.norm(x)
        return x + self.down(functional.silu(self.gate(normal)) * self.up(normal))


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.RMSNorm(WIDTH)
        self.query, self.out = (nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(2))
        self.key, self.value = (
            nn.Linear(WIDTH, KEY_HEADS * HEAD_WIDTH, bias=False) for _ in range(2)
        )

    def forward(self, x: Tensor) -> Tensor:
        rates = 500000.0 ** -(torch.arange(0, HEAD_WIDTH, 2) / HEAD_WIDTH)
        angles = torch.outer(torch.arange(TOKENS), rates).repeat(1, 2)
        cosines, sines = angles.cos().to(x.dtype), angles.sin().to(x.dtype)

        def rotate(heads: Tensor) -> Tensor:
            first, second = heads.chunk(2, dim=-1)
            return heads * cosines + torch.cat((-second, first), dim=-1) * sines

        normal = self.norm(x)
        query, key, value = (
            layer(normal).view(1, TOKENS, -1, HEAD_WIDTH).transpose(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        mixed = functional.scaled_dot_product_attention(
            rotate(query), rotate(key), value, is_causal=True, enable_gqa=True
        )
        return x + self.out(mixed.transpose(1, 2).reshape(TOKENS, WIDTH))


def transformer_step(*layers: nn.Module) -> Callable[[], None]:
    model = nn.Sequential(*layers).bfloat16()
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    x = torch.randn(TOKENS, WIDTH, dtype=torch.bfloat16, requires_grad=True)
    labels = torch.randint(WIDTH, (TOKENS,))

    def step() -> None:
        optimizer.zero_grad()
        functional.cross_entropy(model(x).float(), labels).backward()
        optimizer.step()

    return step


def convolution_step() -> Callable[[], None]:
    """The stem and two more stages of a ResNet, in fp16 autocast."""

    def stage(inputs: int, outputs: int, size: int, stride: int = 1) -> list[nn.Module]:
        convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
        return [convolution, nn.BatchNorm2d(outputs), nn.ReLU()]

    model = nn.Sequential(
        *stage(3, 64, 7, 2),
        nn.MaxPool2d(3, 2, 1),
        *stage(64, 64, 3),
        *stage(64, 256, 1),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(256, 1000),
    ).to(memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    images = torch.randn(32, 3, 224, 224).to(memory_format=torch.channels_last)
    labels = torch.randint(1000, (32,))

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.float16):
            loss = functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()

    return step


MODELS: dict[str, Callable[[], Callable[[], None]]] = {
    "llama": lambda: transformer_step(Attention(), FeedForward()),
    "fp8": lambda: transformer_step(Fp8Layer()),
    "convolution": convolution_step,
}


def main() -> None:
    if len(sys.argv) != 2 or sys.argv[1] not in MODELS:
        sys.exit(__doc__)
    torch.set_default_device("cuda")
    torch.manual_seed(0)
    step = MODELS[sys.argv[1]]()
    step()  # the first step also makes the optimizer's state
    torch.cuda.synchronize()
    torch.cuda.profiler.start()
    step()
    torch.cuda.synchronize()
    torch.cuda.profiler.stop()


if __name__ == "__main__":
    main()
