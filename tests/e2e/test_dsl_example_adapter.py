"""A compiler that kassay has never heard of, through an adapter named in the suite."""


def test_the_example_adapter_passes_a_kernel_and_catches_a_lost_element(kassay, root):
    variants = kassay.run(root / "tests/adapters/example/axpy.yaml", "--set", "lost=0,1", status=1)
    assert len(variants) == 4
    assert {(v["params"]["lost"], v["verdict"]) for v in variants} == {(0, "pass"), (1, "wrong")}
