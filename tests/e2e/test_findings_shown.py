"""What the reports make of findings: one entry for each fault, and hints that can be trusted."""

import json

from host_suite import write_modes, write_suite, write_wrapper


def test_one_fault_with_three_types_in_two_suites_is_shown_once(kassay):
    first = write_suite(kassay, kernel={"params": {"KIND": "kind"}}, axes={"kind": ["short", "float", "double"]})
    kassay.write("other.yaml", first.read_text().replace('"tiny"', '"other"'))
    abort = r"""kind=$(echo "$*" | sed -n 's/.*-DKIND=\([a-z0-9]*\).*/\1/p')
    [ -z "$kind" ] || { echo "internal compiler error: cannot split tx // 32 for $kind" >&2; exit 1; }"""
    compiler = write_wrapper(kassay, abort)
    terminal = kassay("run", "suite.yaml", "other.yaml", compiler, "--out", "out", status=1).stdout
    assert len({variant["signature"] for variant in kassay.results()["variants"]}) == 3
    assert terminal.count("rerun:") == 1 and "tiny, other: " in terminal and "tx // N" in terminal
    summary = (kassay.folder / "out/summary.md").read_text()
    assert summary.startswith("# kassay: 1 finding\n") and "tx PATH N for double" in summary
    assert '"headline":"1 finding"' in (kassay.folder / "out/report.html").read_text()


def test_an_error_of_a_few_ulps_gives_the_input_and_no_factor(kassay):
    write_modes(kassay, ["for (int i = 0; i < 128; ++i) y[i] *= 1.000001f;"])
    [variant] = kassay.run("suite.yaml", status=1)
    assert "times the reference" not in variant["detail"]
    expected = float(variant["detail"].split(" where ")[1].split()[0])
    assert 3 * float(variant["detail"].split("; there, x is ")[1].split(";")[0]) == expected


def test_a_night_does_not_call_a_kernels_own_fault_ready_to_send(kassay):
    write_modes(kassay, ["y[128] = 1;"])
    night = {"version": 1, "suites": ["suite.yaml"], "compilers": [{"name": "cc"}], "budget": {"repro_seconds": 0}}
    kassay.write("nightly.yaml", json.dumps(night))
    terminal = kassay("nightly", "nightly.yaml", "--out", "night", status=1).stdout
    page = (kassay.folder / "night/report.html").read_text()
    assert "ready to send" not in page and "not to be sent" in page
    assert "tiny: layer kernel" in terminal and "**layer kernel" in (kassay.folder / "night/summary.md").read_text()
