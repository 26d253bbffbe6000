"""Prints, for each of some functions, how the ensemble on torch's tensors compares with that on NumPy's arrays.

The argument is the device. On `cpu`, torch's tensors stand in for a GPU's.
"""

import json
import sys

import numpy as np
import torch
from kassay.reference import on_gpu, torch_tape
from kassay.reference.ensemble import Ensemble
from torch.nn import functional

F32 = {"digits": 24, "min_exponent": -126, "largest": 3.4e38}
MODEL = {"working": F32, "accumulate": F32, "matrix_accumulate": F32, "multiply": None, "narrows_everything": False}
MODEL |= {"intermediate": {"digits": 11, "min_exponent": -14, "largest": 65504.0}}
MODEL |= {"approximate": True, "fast": False, "tensor_cores": True}


def with_gradient(function):
    def both(x, w):
        x = x.requires_grad_()
        y = function(x, w)
        return torch.cat([y.flatten(), torch.autograd.grad(y, x, y.detach().cos())[0].flatten()]).detach()

    return both


def in_place(x, w):
    y = torch.zeros(x.shape)
    for row in range(4):
        y[row::4] += x[row::4] * w[row]
    return y


FUNCTIONS = {
    "attention": with_gradient(
        lambda x, w: functional.scaled_dot_product_attention(x[None], w[None], x[None], None, 0, True)
    ),
    "layer_norm": with_gradient(lambda x, w: functional.layer_norm(x, x.shape[-1:], w[0], w[1])),
    "gelu": with_gradient(lambda x, w: functional.gelu(x, approximate="tanh") * w.sigmoid()),
    "mean_of_whole_numbers": lambda x, w: (x * 4).round().sum(0) / 3,
    "quantiser": lambda x, w: (x / x.abs().amax() * 127).round().clamp(-100, 100),
    "largest": lambda x, w: (x @ w).topk(3).values,
    "fourier": lambda x, w: torch.fft.rfft(x).abs(),
    "subnormal": lambda x, w: (x * 1e-6) * w,
    "in_place": in_place,
    "softmax": with_gradient(lambda x, w: (x * w).softmax(-1)),
    "fp8": lambda x, w: (x * w).to(torch.float8_e4m3fn).double(),
    "scalar": lambda x, w: (x * w).sum().exp2().log(),
}


def measure(function, make):
    inputs = dict(
        zip("xw", np.random.default_rng(0).standard_normal((2, 64, 64)).astype("f2").astype("f8"), strict=True)
    )
    asked = {"model": MODEL, "mode": "rounded", "first": 0, "count": 38, "limit": 8, "trial": False}
    request = {
        "ensemble": {**asked, "gpu": {"threads": 1, "host_seats": ["/dev/null"]}},
        "inputs": [{"name": name, "declared": "f16"} for name in inputs],
        "outputs": [{"name": "y", "declared": "f32"}],
    }
    ensemble = make(request, lambda given: [function(**given)], inputs)
    truth = torch.asarray(ensemble.truth[0]).cpu()
    ties = {**asked, "mode": "ties", "count": 4, "measuring_runs": 4}
    errors = [
        torch.stack([torch.asarray(y).cpu() - truth for [y] in ensemble.runs(one)]).norm() for one in (asked, ties)
    ]
    return {"trace": ensemble.description(), "truth": float(truth.norm()), "errors": list(map(float, errors))}


def make_on_gpu(*given):
    return on_gpu.GpuEnsemble(*given, on_gpu.true_values_on_host(*given))


torch.set_default_dtype(torch.float64)
on_host = {name: measure(one, lambda *given: Ensemble(*given, torch=True)) for name, one in FUNCTIONS.items()}
on_gpu.DEVICE = sys.argv[1]
if on_gpu.DEVICE == "cpu":
    torch_tape.stays_in_torch = lambda tensor: True
print(json.dumps({name: [on_host[name], measure(one, make_on_gpu)] for name, one in FUNCTIONS.items()}))
