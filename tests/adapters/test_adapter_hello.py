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
