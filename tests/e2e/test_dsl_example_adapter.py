"""A compiler that kassay has never heard of, through an adapter named in the suite."""

from host_suite import verdicts, write_suite


def test_the_example_adapter_passes_a_kernel_and_catches_a_lost_element(kassay, root):
    variants = kassay.run(root / "tests/adapters/example/axpy.yaml", "--set", "lost=0,1", status=1)
    assert len(variants) == 4
    assert {(v["params"]["lost"], v["verdict"]) for v in variants} == {(0, "pass"), (1, "wrong")}


SLOW_ADAPTER = """
    import subprocess
    import time

    from kassay_adapter import Adapter, serve

    class Slow(Adapter):
        def hello(self):
            return {"version": "1", "contents": [], "targets": {"cpu": "compile"}}

        def compile(self, build):
            for _ in range(build.kernel.params["tools"]):
                subprocess.run(["sleep", "0.2"])
            time.sleep(build.kernel.params["idle"])
            return {}

    serve(Slow())
"""


def test_each_tool_that_a_compile_starts_restarts_the_time_limit_but_not_for_ever(kassay):
    kassay.write("slow.py", SLOW_ADAPTER)
    write_suite(
        kassay,
        kernel={"toolchain": "./slow.py", "params": {"tools": "tools", "idle": "idle"}},
        axes={"work": [{"tools": 10, "idle": 0}, {"tools": 1, "idle": 3}, {"tools": 1000, "idle": 0}]},
    )
    variants = kassay.run("suite.yaml", "--compile-only", "--timeout", 1, status=1)
    assert verdicts(variants) == ["compiled", "timeout", "timeout"]
