import os

import numpy as np
from generated import LeftOut, call_with_tensors, import_kernel, main

os.environ["TRITON_INTERPRET"] = "1"


def all_ones(_builder, triton_type):
    from triton.runtime import interpreter

    ones = np.full(1, -1).astype(interpreter._get_np_dtype(triton_type))
    return interpreter.TensorHandle(ones, triton_type.scalar)


def suit_newer_numpy():
    """It refuses int() of an array of one element, and -1 as an unsigned number. Triton 3.6 has both."""
    from triton.runtime import interpreter

    patch = interpreter._patch_lang_tensor

    def patch_further(tensor, scope):
        patch(tensor, scope)
        scope.set_attr(tensor, "__index__", lambda self: int(self.handle.data.item()))

    interpreter._patch_lang_tensor = patch_further
    interpreter.InterpreterBuilder.get_all_ones_value = all_ones


def evaluate(folder, args):
    if "bfloat16" in (folder / "kernel.py").read_text() or any(arg.dtype == "bf16" for arg in args):
        raise LeftOut("the interpreter does no arithmetic in bf16")
    call_with_tensors(import_kernel(folder)[(1,)], args)


suit_newer_numpy()
main(evaluate)
