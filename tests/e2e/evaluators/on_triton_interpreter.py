import os

from generated import LeftOut, call_with_tensors, import_kernel, main

os.environ["TRITON_INTERPRET"] = "1"


def evaluate(folder, args):
    if "bfloat16" in (folder / "kernel.py").read_text() or any(arg.dtype == "bf16" for arg in args):
        raise LeftOut("the interpreter does no arithmetic in bf16")
    call_with_tensors(import_kernel(folder)[(1,)], args)


main(evaluate)
