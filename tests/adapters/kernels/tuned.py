import torch
import triton
import triton.language as tl


def configs(*blocks):
    return [triton.Config({"BLOCK": block}) for block in blocks]


def no_longer_than_x(configs, args, **_):
    return [config for config in configs if config.kwargs["BLOCK"] <= len(args["x"])]


@triton.autotune(configs(32, 64, 128, 512), key=[], prune_configs_by={"early_config_prune": no_longer_than_x})
@triton.jit
def double(x, y, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, (3 if BLOCK == 64 else 2) * tl.load(x + i))  # wrong in one config


@triton.autotune(configs(8, 64), key=[])
@triton.jit
def copy(x, y, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK >= 16, "too narrow")
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, tl.load(x + i))


def run(x):
    y, z = torch.empty_like(x), torch.empty_like(x)
    double[lambda meta: (len(x) // meta["BLOCK"],)](x, y)
    copy[lambda meta: (len(x) // meta["BLOCK"],)](y, z)
    return z


def only_torch(x):
    return 2 * x
