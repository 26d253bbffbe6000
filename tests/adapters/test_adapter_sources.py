import pytest
from kassay_adapter import Failure, Kernel, sources

FACTORY = "from sibling import WHERE\ndef make(*args, **named):\n    return WHERE, args, named\ndef one(x):\n    pass\n"


def find(folder, entry, source="kernel.py"):
    folder.mkdir(exist_ok=True)
    (folder / "kernel.py").write_text(FACTORY)
    (folder / "sibling.py").write_text(f"WHERE = {folder.name!r}\n")
    kernel = Kernel.parse({"source": source, "folder": str(folder), "entry": entry}, str)
    return sources.find_entry(kernel, lambda dtype: f"<{dtype.name}>")


@pytest.mark.parametrize("source", ["kernel.py", "kernel"])
def test_a_call_takes_literals_and_dtypes(tmp_path, source):
    made = find(tmp_path / "a", "make(-2, 'x', [bfloat16, 0.5], causal=true)", source)
    assert made == ("a", (-2, "x", ["<bfloat16>", 0.5]), {"causal": True})


def test_each_folder_has_its_own_siblings(tmp_path):
    assert [find(tmp_path / name, "make()")[0] for name in "ab"] == ["a", "b"]
    assert {str(tmp_path / "b/kernel.py"), str(tmp_path / "b/sibling.py")} <= sources.files_read()


@pytest.mark.parametrize("entry", ["absent", "make(print(1))", "make(x)", "make(", "make()[0]", "one(1, 2)"])
def test_a_bad_entry_is_the_suites_error(tmp_path, entry):
    with pytest.raises(Failure) as raised:
        find(tmp_path / "a", entry)
    assert raised.value.status == "error"
