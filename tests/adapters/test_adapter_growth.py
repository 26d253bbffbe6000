from kassay_adapter import Adapter, growth
from kassay_adapter.server import Session


class Hoarder(Adapter):
    def __init__(self):
        self.kept = []

    def hello(self):
        return {}

    def compile(self, build):
        self.kept.append(b"x" * (8 << 20))
        return {}


def test_a_worker_that_keeps_growing_asks_to_be_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(growth, "_MOST_GROWTH_BYTES", 36 << 20)
    session = Session(Hoarder())
    request = {"op": "compile", "mode": "check", "kernel": {}, "args": [], "out": str(tmp_path)}
    retires = [session.answer(request).get("retire", False) for _ in range(12)]
    assert not any(retires[:4])
    assert retires[-1]
