"""Seconds for one `kassay.check` of Liger's RMS norm with its gradients. It needs a GPU, kassay and liger-kernel."""

import statistics
import time

import kassay
import torch
from published.catalogue import OPERATIONS

REPEATS = 5


def seconds_for(shape: tuple[int, int]) -> float:
    operation = OPERATIONS["liger_rms_norm"]
    args = [torch.randn(size, dtype=torch.bfloat16, device="cuda", requires_grad=True) for size in (shape, shape[1:])]
    start = time.perf_counter()
    kassay.check(operation.kernel, operation.reference, args)
    return time.perf_counter() - start


if __name__ == "__main__":
    print(f"a process's first: {seconds_for((8, 128)):.1f} s")
    for shape in ((8, 128), (37, 1024)):
        median = statistics.median(seconds_for(shape) for _ in range(REPEATS))
        print(f"{shape[0]} x {shape[1]}, the median of {REPEATS}: {median:.2f} s")
