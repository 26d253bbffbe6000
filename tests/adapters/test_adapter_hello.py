import pytest
from protocol_client import Worker


@pytest.mark.parametrize("name", ["triton", "tilelang", "helion"])
def test_hello_describes_a_checkout_without_importing_it(tmp_path, name):
    for package in ("triton", "tilelang", "helion", "torch"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("__version__ = '9.8.7'\nraise ImportError('imported')\n")
    with Worker(name, tmp_path, PYTHONPATH=str(tmp_path)) as worker:
        hello = worker.ask("hello", protocol=1)
        assert hello["version"] == "9.8.7"
        assert str(tmp_path / name) in hello["contents"]
        assert worker.ask("load", mode="check") == {"status": "error", "message": "ImportError: imported"}


def test_hello_does_not_take_a_version_from_a_package_of_a_similar_name(tmp_path):
    for folder in ("triton", "torch", "botorch-0.18.1.dist-info", "torch-2.11.0.dist-info", "x_triton-3.1.dist-info"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "__init__.py").touch()
    with Worker("triton", tmp_path, PYTHONPATH=str(tmp_path)) as worker:
        hello = worker.ask("hello", protocol=1)
    assert (hello["version"], hello["versions"]["torch"]) == ("3.1", "2.11.0")
