"""What a Python repro takes from the user's modules."""

import textwrap

import pytest
from kassay.repro.source import kernel_source


@pytest.fixture
def source_of(tmp_path):
    def read(files, copied=False):
        """`kernel` of the last file."""
        for name, text in files.items():
            file = tmp_path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return kernel_source(str(file), {"kernel"}, [tmp_path], {"triton"}, copied)

    return read


def result_of(source):
    names = {}
    exec(source.text, names)
    return names["kernel"]()


def test_only_what_the_kernel_reaches_is_pasted(source_of):
    source = source_of(
        {
            "pkg/__init__.py": "",
            "pkg/sizes.py": "import os\nWIDTH = 8\nHOME = os.getcwd()\n",
            "pkg/util.py": "import triton\n\ndef twice(x):\n    return 2 * x\n\n@triton.jit\ndef unused():\n    pass\n",
            "pkg/k.py": '''
                """Doc."""
                import sys
                from . import sizes
                from .util import twice as double
                sys.path.insert(0, "/home/someone")
                x = open("a large file")

                def other():
                    return """
                def kernel(): pass
                """

                # Kept with it.
                def kernel(
                x):
                    return "größe", double(sizes.WIDTH)  # other(), sizes.WIDTH
                    # Kept too.

                if __name__ == "__main__":
                    other()
                ''',
        }
    )
    assert source.text == textwrap.dedent("""\
        WIDTH = 8


        def twice(x):
            return 2 * x


        double = twice


        # Kept with it.
        def kernel(
        x):
            return "größe", double(WIDTH)  # other(), sizes.WIDTH
            # Kept too.
        """)
    assert not source.beside


def test_the_layout_of_neighbours_stays(source_of):
    text = "import math\n\nA = 1; B = 2  # Both.\nC = (\n    3\n)\n\n@abs\ndef kernel():\n\treturn math, A, B, C\n"
    assert source_of({"k.py": text}).text == text


@pytest.mark.parametrize(
    "kernel",
    [
        "from helper import size\nSIZE = 2\ndef kernel():\n    return size() + SIZE\n",
        "import helper\ndef kernel():\n    SIZE = helper.SIZE\n    return SIZE + 2\n",
        "import helper\ndef kernel():\n    return getattr(helper, 'SIZE') + 2\n",
        "import helper\ndef kernel():\n    helper.SIZE = 3\n    return helper.size()\n",
        "import cmath as m\nfrom helper import root\ndef kernel():\n    return root() + m.sqrt(-1).imag\n",
        "def kernel():\n    from helper import SIZE\n    return SIZE + 2\n",
    ],
    ids=["same name", "hidden by a local", "used whole", "assigned to", "same alias", "inner import"],
)
def test_modules_are_copied_where_pasting_would_change_the_meaning(source_of, kernel):
    helper = "import math as m\nSIZE = 1\ndef size():\n    return SIZE\ndef root():\n    return m.sqrt(4)\n"
    source = source_of({"helper.py": helper, "k.py": kernel})
    assert (source.text, source.beside) == (kernel, {"helper.py": helper})


def test_a_copied_package_is_imported(source_of):
    files = {"pkg/__init__.py": "", "pkg/a.py": "A = 1\n", "pkg/k.py": "from .a import A\nkernel = A\n"}
    source = source_of(files, copied=True)
    assert (source.text, source.beside) == ("from pkg.k import kernel\n", files)


def test_a_future_import_comes_first(source_of):
    helper = "from __future__ import annotations\ndef one() -> Unknown:\n    return 1\n"
    kernel = "import math\nfrom helper import one\ndef kernel():\n    return math.ceil(one())\n"
    assert result_of(source_of({"helper.py": helper, "k.py": kernel})) == 1


def test_a_file_in_another_encoding_keeps_its_text(source_of):
    source = source_of({"k.py": "# coding: latin-1\r\ndef kernel():\r\n    return 'é'\r\n".encode("latin-1")})
    assert source.text == "def kernel():\n    return 'é'\n"


def test_a_checkout_of_the_compiler_stays_an_import(source_of):
    kernel = "import triton\nkernel = triton.jit\n"
    source = source_of({"triton/__init__.py": "jit = 1\n", "k.py": kernel})
    assert (source.text, source.beside) == (kernel, {})


def test_an_installed_package_is_imported(tmp_path):
    source = kernel_source("ops.gemm", {"make"}, [tmp_path], (), copied=False)
    assert (source.text, source.installed_package) == ("from ops.gemm import make\n", "ops")
