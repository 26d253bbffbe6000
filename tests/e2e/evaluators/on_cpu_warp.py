"""g++ compiles a CUDA kernel over warp.h, and traps undefined behaviour."""

import ctypes
import re
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
from generated import main

LAUNCH = 'extern "C" void launch(const std::intptr_t* words) { launch_warp(kernel, words); }\n'
FLAGS = [
    "-std=c++20",
    "-shared",
    "-fPIC",
    "-w",
    "-fsanitize=undefined,float-cast-overflow",
    "-fno-sanitize-recover=all",
]


def evaluate(folder, args):
    source = re.sub(r"#include <cuda_.*>", "", (folder / "kernel.cu").read_text()) + LAUNCH
    command = ["g++", *FLAGS, "-include", Path(__file__).with_name("warp.h"), "-xc++", "-", "-o", folder / "kernel.so"]
    subprocess.run(command, input=source, text=True, check=True)
    for arg in args:
        if arg.dtype == "bf16":
            arg.value = arg.value.astype(ml_dtypes.bfloat16)
    words = np.array([arg.value if isinstance(arg.value, int) else arg.value.ctypes.data for arg in args], np.intp)
    ctypes.CDLL(str((folder / "kernel.so").resolve())).launch(ctypes.c_void_p(words.ctypes.data))


main(evaluate)
