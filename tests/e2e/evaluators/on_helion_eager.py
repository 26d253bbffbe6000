"""Helion's own eager mode, which runs a kernel's text in PyTorch."""

import helion
import torch
from generated import call_with_tensors, import_kernel, main


def product(left, right, out_dtype):
    """torch.mm has no `out_dtype` on a CPU."""
    return (left.double() @ right.double()).to(out_dtype)


def evaluate(folder, args):
    kernel = helion.kernel(import_kernel(folder), ref_mode=helion.RefMode.EAGER, print_output_code=False)
    call_with_tensors(kernel, args)


torch.mm = product
main(evaluate)
