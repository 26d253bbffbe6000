"""Helion's own eager mode, which runs a kernel's text in PyTorch."""

import helion
from generated import call_with_tensors, import_kernel, main


def evaluate(folder, args):
    kernel = helion.kernel(import_kernel(folder), ref_mode=helion.RefMode.EAGER, print_output_code=False)
    call_with_tensors(kernel, args)


main(evaluate)
