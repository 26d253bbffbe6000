"""Runs the module that its argument names.

`python -m` would put the current folder on the import path, and running the module's file would put its own there.
"""

import runpy
import sys

if __name__ == "__main__":
    runpy.run_module(sys.argv.pop(1), run_name="__main__")
