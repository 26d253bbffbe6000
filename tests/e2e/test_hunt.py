"""`kassay hunt`, with the host's compiler behind a wrapper that has faults."""

import json
import os
import shutil
import signal
import subprocess

import pytest
from scale_suite import write_suite
from slurm_cluster import wait_until

# FAULTS is a sed script for the source. A compile that meets `__builtin_clzll` asserts if ASSERTS is set.
FAULTY_COMPILER = r"""
#!/bin/bash
words=()
for word; do
  if [[ $word == *.cpp ]]; then
    if [[ -n "ASSERTS" ]] && grep -q "ASSERTS" "$word"; then
      echo "cc1plus: internal compiler error: in expand_count, at optabs.cc:$RANDOM" >&2
      exit 4
    fi
    copy=$(mktemp --suffix=.cpp)
    trap 'rm "$copy"' EXIT
    sed -E 'FAULTS' "$word" >"$copy"
    word=$copy
  fi
  words+=("$word")
done
g++ "${words[@]}" -O0
"""
HOLLOW_COMPILER = r"""#!/bin/bash
[[ $* == *kernel.cpp* ]] || exec g++ "$@"
FIRST
while [[ $1 != -o ]]; do shift; done
: >"$2"
"""
QUICK = ("--toolchain=host", "--seed=3")


def compiler(kassay, faults="", asserts="", name="cxx"):
    script = FAULTY_COMPILER.replace("FAULTS", faults).replace("ASSERTS", asserts)
    return f"--compiler=host={kassay.write(name, script, executable=True)}"


def hollow_compiler(kassay, first):
    """After the shell lines `first`, it makes an empty file of each generated program, which is quick."""
    script = HOLLOW_COMPILER.replace("FIRST", first)
    return f"--compiler=host={kassay.write('hollow', script, executable=True)}"


def edited(text, faults):
    return subprocess.run(["sed", "-E", faults], input=text, capture_output=True, text=True, check=True).stdout


def hunt(kassay, *words, status, out="out"):
    kassay("hunt", *QUICK, *words, "--out", out, status=status)
    return read(kassay, out)


def read(kassay, out):
    return json.loads((kassay.folder / out / "hunt.json").read_text())


@pytest.fixture
def asserting(kassay):
    return compiler(kassay, asserts=" \\^ ")


@pytest.mark.parametrize("jobs", [1, 6], ids=["one-by-one", "together"])
def test_failures_are_counted_by_cause_and_each_leaves_a_suite_and_a_report(kassay, jobs):
    faulty = compiler(kassay, faults="s/__builtin_clzll/__builtin_ctzll/", asserts="__builtin_popcountll")
    result = hunt(kassay, faulty, "--programs=24", f"--jobs={jobs}", status=1)
    assert (result["schema"], result["programs"], sum(result["counts"].values())) == (1, 24, 24)
    causes = {cause["verdict"]: cause for cause in result["findings"]}
    assert len(result["findings"]) == 2
    assert causes["wrong"]["constructs"] == ["clz"] and causes["compile-assert"]["constructs"] == ["popcount"]
    for verdict, cause in causes.items():
        assert cause["programs"] == result["counts"][verdict] and cause["lines"] <= 20 and cause["reduced"]
        suite = kassay.folder / "out" / cause["suite"]
        [again] = kassay.run(suite, faulty, status=1, out="again")
        assert (again["verdict"], again["signature"]) == (verdict, cause["signature"])
        kassay.run(suite, status=0, out="sound")
        report = kassay.folder / "out" / cause["report"]
        rerun = subprocess.run(["sh", report.with_name("run.sh")], env={**os.environ, "CXX": kassay.folder / "cxx"})
        assert cause["confirmed"] and rerun.returncode == 1


def test_each_wrong_function_of_one_program_gets_its_cause(kassay):
    kassay("hunt", *QUICK, "--programs=200", "--mode=matrix", "--write=programs", status=0)
    sources = {
        int(path.parent.name.split("_")[-1]): path.read_text() for path in kassay.folder.glob("programs/*/*.cpp")
    }
    number = min(number for number, text in sources.items() if " ^ " in text and " | " in text)
    faulty = compiler(kassay, faults=r"s/ \^ / + /; s/ \| / - /")
    result = hunt(kassay, faulty, f"--number={number}", status=1)
    assert result["counts"] == {"wrong": 1}
    assert sorted(cause["constructs"] for cause in result["findings"]) == [["or"], ["xor"]]


def test_no_program_waits_for_a_slow_one(kassay):
    tries = kassay.write("tries", "")
    wait = f'case "$*" in *host_3_1/*) until [ $(wc -l <{tries}) -ge 70 ]; do sleep 0.1; done;; esac\necho >>{tries}'
    words = (hollow_compiler(kassay, wait), "--programs=72", "--compile-only", "--jobs=2", "--timeout=40")
    assert hunt(kassay, *words, status=0)["counts"] == {"compiled": 72}


def test_a_clean_refusal_is_no_finding(kassay):
    result = hunt(kassay, compiler(kassay, faults="s/__builtin_popcountll/no_such/"), "--programs=24", status=0)
    assert result["findings"] == [] and result["counts"]["unsupported"] == sum(result["refusals"].values()) > 0


@pytest.mark.parametrize(
    "faults",
    [r'/__builtin_popcountll/s/$/ asm("no_such");/', r"s/__builtin_popcountll/no_such/; 1i int no_such(long);"],
    ids=["assembler", "linker"],
)
def test_code_that_a_later_tool_rejects_is_no_refusal(kassay, faults):
    result = hunt(kassay, compiler(kassay, faults=faults), "--programs=24", "--budget=0", "--compile-only", status=1)
    assert [cause["verdict"] for cause in result["findings"]] == ["compile-error"] and result["refusals"] == {}


def test_a_fault_of_one_builtin_does_not_take_in_that_of_another(kassay):
    kassay("hunt", *QUICK, "--programs=60", "--mode=matrix", "--write=programs", status=0)
    sources = {path.parent.name.split("_")[-1]: path.read_text() for path in kassay.folder.glob("programs/*/*.cpp")}
    old, new = (r"/^ *\w*out\w*\[.*\] = .*out.* \^ /s/ \^ / | /", r"/^ *\w*out\w*\[.*\] = .* < \w*out/s/ < / > /")
    numbers = [
        next(number for number, text in sorted(sources.items()) if edited(text, fault) != text) for fault in (old, new)
    ]
    [first] = hunt(kassay, compiler(kassay, faults=old), f"--number={numbers[0]}", status=1)["findings"]
    assert first["constructs"] == ["atomic xor"]
    both = compiler(kassay, faults=f"{old}; {new}")
    later = hunt(kassay, both, f"--number={numbers[1]}", "--baseline=out", status=1, out="later")
    [cause] = [cause for cause in later["findings"] if cause["new"]]
    assert cause["name"] != first["name"] and cause["constructs"][0].startswith("atomic")


def test_a_compiler_that_refuses_everything_is_not_green(kassay):
    assert hunt(kassay, compiler(kassay, faults="s/void/oops/"), "--programs=2", status=3)["findings"] == []


def test_a_known_cause_is_mostly_avoided_and_not_new_and_goes_when_it_is_fixed(kassay, asserting):
    first = hunt(kassay, asserting, "--programs=12", "--compile-only", status=1)
    [cause] = first["findings"]
    second = hunt(kassay, asserting, "--programs=12", "--compile-only", "--baseline=out", status=None, out="second")
    assert second["counts"].get("compile-assert", 0) < first["counts"]["compile-assert"]
    assert [(one["name"], one["new"]) for one in second["findings"] + second["not_met"]] == [(cause["name"], False)]
    shutil.rmtree(kassay.folder / "out/causes")
    again = hunt(kassay, asserting, "--programs=12", "--compile-only", "--baseline=out", status=1, out="again")
    assert [one["new"] for one in again["findings"]] == [True]
    third = hunt(kassay, "--programs=2", "--compile-only", "--baseline=second", status=0, out="third")
    assert third["fixed"] == [f"{cause['name']}: {cause['signature']}"] and third["not_met"] == []
    refusing = compiler(kassay, faults="s/ \\^ / @ /", name="refusing")
    fourth = hunt(kassay, refusing, "--programs=2", "--compile-only", "--baseline=second", status=None, out="fourth")
    assert fourth["fixed"] == third["fixed"]


def test_a_known_issue_does_not_fail_the_hunt(kassay, asserting):
    words = (asserting, "--programs=6", "--budget=0")
    [cause] = hunt(kassay, *words, status=1)["findings"]
    entry = {"suite": cause["name"], "signature": cause["signature"], "link": "https://example.org/1"}
    kassay.write("known.yaml", json.dumps({"version": 1, "known": [entry]}))
    [cause] = hunt(kassay, *words, "--known=known.yaml", status=0, out="known")["findings"]
    assert cause["known"] == "https://example.org/1"


def test_resuming_a_steered_hunt_on_other_jobs_gives_what_one_go_gives(kassay):
    asserts = (
        "for word; do [[ $word == *.cpp ]] && grep -q ' ^ ' $word && { echo 'internal compiler error'; exit 4; }; done"
    )
    words = (hollow_compiler(kassay, asserts), "--programs=160", "--compile-only", "--mode=matrix")
    with kassay.start("hunt", *QUICK, *words, "--out=out", "--jobs=1") as process:
        wait_until((kassay.folder / "out/causes").exists, "the first cause")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert 0 < read(kassay, "out")["programs"] < 160
    assert "--resume" in kassay("hunt", *QUICK, *words, "--out=out", "--resume", "--shard=1/2", status=2).stdout
    resumed = hunt(kassay, *words, "--resume", "--jobs=3", status=1)
    whole = hunt(kassay, *words, status=1, out="whole")
    for key in ("counts", "constructs"):
        assert resumed[key] == whole[key]
    assert [cause["numbers"] for cause in resumed["findings"]] == [cause["numbers"] for cause in whole["findings"]]
    assert whole["progress"]["steering"][-1]["avoided"] == [["xor"]]


def test_shards_merge_into_the_whole(kassay, asserting):
    words = (asserting, "--programs=12", "--compile-only", "--budget=0")
    whole = hunt(kassay, *words, status=1, out="whole")
    for index in (1, 2):
        hunt(kassay, *words, f"--shard={index}/2", status=None, out=f"part{index}")
    kassay("merge", "part1", "part2", "--out=out", status=1)
    merged = read(kassay, "out")
    assert merged["counts"] == whole["counts"]
    [cause] = merged["findings"]
    assert cause["numbers"] == whole["findings"][0]["numbers"] and (kassay.folder / "out" / cause["suite"]).exists()
    assert "shard 2 of 2 is missing" in kassay("merge", "part1", "--out=lone", status=3).stdout
    assert "each hunt" in kassay("merge", "part1", "part2", "--out=new", "--baseline=whole", status=2).stdout
    kassay("merge", "part1", "part1", "--out=twice", status=2)


def test_programs_compiled_into_a_bundle_run_with_no_compiler(kassay):
    kassay("hunt", *QUICK, "--programs=12", "--write=programs", status=0)
    kassay("bundle", "programs", compiler(kassay, faults="s/ \\^ / | /"), "--out=bundle", status=0)
    (kassay.folder / "cxx").unlink()
    [cause] = hunt(kassay, "--programs=12", "--bundle=bundle", status=1)["findings"]
    assert not cause["reduced"] and f"--number {cause['numbers'][0]}" in (kassay.folder / "out/summary.md").read_text()


def test_a_hang_is_not_tried_again_and_again(kassay):
    script = '#!/bin/sh\ncase "$*" in *host_3_1/*|*edited_*|*cause/*) echo >>TRIES; sleep 9;; esac\nexec g++ "$@"\n'
    slow = kassay.write("slow", script.replace("TRIES", str(kassay.folder / "tries")), executable=True)
    result = hunt(kassay, f"--compiler=host={slow}", "--number=1", "--timeout=2", "--budget=10", status=1)
    [cause] = result["findings"]
    assert cause["verdict"] == "timeout" and (kassay.folder / "out" / cause["suite"]).exists()
    assert (kassay.folder / "tries").read_text() == "\n\n"


def test_time_ends_a_hunt(kassay):
    result = hunt(kassay, "--seconds=2", status=0)
    assert result["programs"] > 0 and result["seconds"] < 20


def test_a_night_shows_a_cause_once(kassay, asserting):
    write_suite(kassay)
    kassay.write(
        "nightly.yaml",
        """
        version: 1
        suites: [scale.yaml]
        compilers: [{name: trunk, compiler: {host: ./cxx}, hunt: {host: 4}, options: [--only, n == 64]}]
        """,
    )
    kassay("nightly", "nightly.yaml", "--out=first", status=1)
    [found] = [one for one in kassay.results("first/trunk")["variants"] if one["verdict"] != "pass"]
    assert (found["verdict"], found["change"]) == ("compile-assert", "new")
    assert "found by hunting" in (kassay.folder / "first/summary.md").read_text()
    assert "0 new causes" in kassay("nightly", "nightly.yaml", "--out=second", status=0).stdout
    shutil.rmtree(kassay.folder / "first")
    [suite] = kassay.folder.glob("second/trunk/hunt-host/causes/*/suite.yaml")
    kassay.run(suite, asserting, status=1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--toolchain=opencl"], "only for host, cuda, triton, tilelang, helion"),
        (["--toolchain=host", "--programs=0"], "--programs"),
        (["--toolchain=host", "--seconds=nan"], "--seconds"),
        (["--toolchain=host", "--write=new"], "--write needs --programs"),
        (["--toolchain=host", "--programs=1", "--write=."], "new or empty folder"),
        (["--toolchain=host", "--baseline=."], "has no hunt.json"),
        (["--toolchain=host", "--known=none.yaml"], "none.yaml"),
    ],
)
def test_bad_input(kassay, words, message):
    kassay.write("mine.txt", "mine")
    assert message in kassay("hunt", *words, status=2).stdout
    assert {path.name for path in kassay.folder.iterdir()} <= {"mine.txt", "cache"}


@pytest.mark.heavy
def test_triton_with_no_gpu_tells_only_of_compiles(kassay, python):
    words = ["hunt", "--toolchain=triton", f"--compiler=triton={python}", "--programs=2", "--env=CUDA_VISIBLE_DEVICES="]
    kassay(*words, "--out=out", status=3)
    kassay(*words, "--out=only", "--compile-only", status=0)
    result = read(kassay, "only")
    assert result["counts"] == {"compiled": 2} and any(result["passes"].values())


@pytest.mark.heavy
def test_a_function_that_tilelang_refuses_does_not_hide_the_others(kassay, python):
    words = ("--toolchain=tilelang", f"--compiler=tilelang={python}", "--seed=3", "--number=28", "--budget=0")
    kassay("hunt", *words, "--compile-only", "--offline", "--out=out", status=1)
    result = read(kassay, "out")
    [cause] = result["findings"]
    assert result["refusals"] and "GMMA" in cause["signature"]
    assert (kassay.folder / "out" / cause["suite"]).with_name("kernel.py").read_text().count("T.Kernel") == 1


@pytest.mark.heavy
def test_the_causes_that_are_kept_show_on_the_pinned_releases(kassay, python, root):
    compilers = [f"--compiler={toolchain}={python}" for toolchain in ("triton", "tilelang", "helion")]
    words = (root / "configs/hunted", "--compile-only", "--arch=sm_90a", *compilers)
    hang = 'suite == "triton_transposed_carry"'
    variants = kassay.run(*words, f"--only=not ({hang})", status=1)
    variants += kassay.run(*words, f"--only={hang}", "--timeout=10", status=1)
    assert {variant["suite"]: variant["verdict"] for variant in variants} == {
        "helion_bool_block_ptr": "compile-assert",
        "helion_bool_block_mask": "compile-error",
        "helion_branch_of_one_row": "compile-assert",
        "ptxas_bf16_f16_integer": "compiled",
        "ptxas_two_clamps": "compiled",
        "ptxas_vadd2_narrowed": "compiled",
        "triton_chained_narrow_dot": "compiled",
        "triton_empty_unrolled_loop": "compiled",
        "triton_lagging_variable": "compiled",
        "triton_negative_quotient": "compiled",
        "tilelang_bool_vector": "compile-error",
        "tilelang_empty_loop_barrier": "compiled",
        "tilelang_guarded_atomic": "compiled",
        "tilelang_negative_divisor": "compiled",
        "tilelang_producer_fragment": "compiled",
        "tilelang_while_barrier": "compiled",
        "triton_reshaped_argmin": "compiled",
        "tilelang_filled_atomic": "compile-assert",
        "tilelang_i64_to_f16": "compile-error",
        "tilelang_narrow_wgmma": "compile-assert",
        "tilelang_negative_to_unsigned": "compile-error",
        "tilelang_strided_bulk_store": "compiled",
        "tilelang_u64_atomic": "compile-error",
        "tilelang_vectorized_casts": "compile-assert",
        "tilelang_while_in_pipeline": "compile-assert",
        "triton_cluster_gather": "compile-assert",
        "triton_cluster_gather_values": "compiled",
        "triton_cluster_reshaped_dot": "compile-assert",
        "triton_cluster_transposed_dot": "compiled",
        "triton_clamp_f64": "compile-error",
        "triton_empty_while": "compile-assert",
        "triton_transposed_carry": "timeout",
    }
