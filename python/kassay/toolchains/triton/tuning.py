"""Takes the place of `triton.autotune`'s search, which would hide all but the fastest config."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kassay_adapter.failure import Failure
from kassay_adapter.patching import replaced
from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime.autotuner import Autotuner
from triton.runtime.errors import OutOfResources


def _run_config(tuner: Any, config: Any, args: tuple[Any, ...], named: dict[str, Any], hooks: bool) -> Any:
    named = {**config.all_kwargs(), **named}
    if hooks and config.pre_hook:
        config.pre_hook({**dict(zip(tuner.arg_names, args, strict=False)), **named})
    return tuner.fn.run(*args, **named)


@contextmanager
def one_config(index: object, hooks: bool) -> Iterator[list[Any]]:
    """Each autotuner uses its config `index`, or with None only what it is given. Yields the configs used."""
    used: list[Any] = []

    def run(tuner: Any, *args: Any, **named: Any) -> Any:
        if index is None:
            return tuner.fn.run(*args, **named)
        if not isinstance(index, int) or not 0 <= index < len(tuner.configs):
            raise Failure("error", f"autotune_config is {index!r}, and the kernel has {len(tuner.configs)} configs")
        used.append(tuner.configs[index])
        return _run_config(tuner, used[-1], args, named, hooks)

    with replaced(Autotuner, "run", run):
        yield used


@contextmanager
def every_config() -> Iterator[None]:
    """Each autotuner compiles all that it might pick, and passes over those that a real search would."""

    def run(tuner: Any, *args: Any, **named: Any) -> Any:
        tuner.nargs = dict(zip(tuner.arg_names, args, strict=False))
        compiled, refusal = None, None
        for config in tuner.prune_configs(named):
            try:
                compiled = _run_config(tuner, config, args, named, hooks=False)
            except (Failure, OutOfResources, CompileTimeAssertionFailure) as error:
                if isinstance(error, Failure) and error.status != "unsupported":
                    raise
                refusal = error
        if compiled is None and refusal is not None:
            raise refusal
        return compiled

    with replaced(Autotuner, "run", run):
        yield
