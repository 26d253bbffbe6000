"""Takes the place of `triton.autotune`'s search, which would hide all but the fastest config.

A suite's `autotune_config` is a number, for that config of every kernel, or a name, for that config of one kernel.
A kernel that it does not speak of runs with the first config that a search could pick.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from kassay_adapter.failure import Failure
from kassay_adapter.patching import replaced
from kassay_adapter.request import Build, Json
from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime.autotuner import Autotuner
from triton.runtime.errors import OutOfResources

from kassay.toolchains.triton import jit

_USUAL_OPTIONS = {"num_ctas": 1}
_NOT_EXPANDED = "`all` is expanded only as the value of an axis, by `run` and `nightly`"


def _named_configs(tuner: Any) -> dict[str, Any]:
    """Each config under a name such as `matmul:BLOCK=64:num_warps=4:num_stages=3`, which `--set` takes unquoted."""
    configs: dict[str, Any] = {}
    for config in tuner.configs:
        name = _name(tuner, config)
        if name in configs:
            name += f":{len(configs)}"  # they differ only in their hooks
        configs[name] = config
    return configs


def _name(tuner: Any, config: Any) -> str:
    settings = [f"{key}={value}" for key, value in config.all_kwargs().items() if _USUAL_OPTIONS.get(key, ()) != value]
    return ":".join([tuner.base_fn.__name__, *settings]).replace(" ", "").replace(",", "x")


def candidate_configs(tuner: Any, args: tuple[Any, ...], named: Json) -> dict[str, Any]:
    """The configs that a search would try for these arguments. A pruning function may make new ones."""
    names = {id(config): name for name, config in _named_configs(tuner).items()}
    tuner.nargs = dict(zip(tuner.arg_names, args, strict=False))
    try:
        pruned = tuner.prune_configs(named) if len(tuner.configs) > 1 else tuner.configs
    finally:
        tuner.nargs = None
    return {names.get(id(config)) or _name(tuner, config): config for config in pruned}


def run_config(tuner: Any, config: Any, args: tuple[Any, ...], named: Json, hooks: bool) -> Any:
    named = {**config.all_kwargs(), **named}
    if hooks and config.pre_hook:
        config.pre_hook({**dict(zip(tuner.arg_names, args, strict=False)), **named})
    return tuner.fn.run(*args, **named)


def is_passed_over(error: Exception) -> bool:
    """Whether a real search would go on to the next config."""
    if isinstance(error, Failure):
        return error.status == "unsupported"
    return isinstance(error, OutOfResources | CompileTimeAssertionFailure)


class Choice:
    """The suite's `autotune_config`, applied to the autotuners that one call of a program meets."""

    def __init__(self, wanted: object, hooks: bool) -> None:
        if isinstance(wanted, bool) or not isinstance(wanted, int | str | None):
            raise Failure("error", f"autotune_config is {wanted!r}, not a number, a config's name or `all`")
        self._wanted = wanted
        self._hooks = hooks
        self._met = False
        self._known: dict[str, Any] = {}
        self._most_configs = 0
        self.used: dict[str, Any] = {}  # by how a note describes each

    def run(self, tuner: Any, args: tuple[Any, ...], named: Json) -> Any:
        if self._wanted is None:
            return tuner.fn.run(*args, **named)
        configs = _named_configs(tuner)
        self._known.update(configs)
        self._most_configs = max(self._most_configs, len(configs))
        if isinstance(self._wanted, int) and 0 <= self._wanted < len(configs):
            self._met = True
            name = list(configs)[self._wanted]
            return self._use(tuner, name, configs[name], args, named)
        candidates = candidate_configs(tuner, args, named)
        self._known.update(candidates)
        if isinstance(self._wanted, str) and self._wanted in candidates:
            self._met = True
            try:
                return self._use(tuner, self._wanted, candidates[self._wanted], args, named)
            except CompileTimeAssertionFailure as error:
                raise Failure("unsupported", f"the kernel rules this config out: {error.error_message}") from None
        return self._use_first_that_fits(tuner, candidates, args, named)

    def _use(self, tuner: Any, name: str, config: Any, args: tuple[Any, ...], named: Json) -> Any:
        share = f"1 of its {len(tuner.configs)} configs" if len(tuner.configs) > 1 else "its only config"
        self.used[f"{name} ({share})"] = config
        return run_config(tuner, config, args, named, self._hooks)

    def _use_first_that_fits(self, tuner: Any, candidates: dict[str, Any], args: tuple[Any, ...], named: Json) -> Any:
        *earlier, last = candidates
        for name in earlier:
            used_before = dict(self.used)
            try:
                return self._use(tuner, name, candidates[name], args, named)
            except Exception as error:
                if not is_passed_over(error):
                    raise
                self.used = used_before
        return self._use(tuner, last, candidates[last], args, named)

    def require_met(self, build: Build) -> None:
        """For when the program has run to its end."""
        wanted = self._wanted
        if wanted is None or self._met:
            return
        if (isinstance(wanted, int) or wanted == "all") and not self._known:
            build.note("autotune_config chose nothing: no autotuned kernel was launched, unless by torch.compile")
        elif isinstance(wanted, int):
            raise Failure("error", f"autotune_config is {wanted}, and no kernel has over {self._most_configs} configs")
        elif wanted in self._known:
            raise Failure("unsupported", f"the kernel prunes {wanted} for these args")
        elif wanted == "all":
            raise Failure("error", f"{_NOT_EXPANDED}; give one of: {', '.join(self._known)}")
        else:
            raise Failure("error", f"no kernel launched has the config {wanted}; there are: {', '.join(self._known)}")


@contextmanager
def chosen_config(build: Build, hooks: bool) -> Iterator[Choice]:
    """With no `autotune_config`, a kernel gets only the values that it is given."""
    choice = Choice(build.kernel.autotune_config, hooks)
    try:
        with replaced(Autotuner, "run", lambda tuner, *args, **named: choice.run(tuner, args, named)):
            yield choice
    finally:
        # A name is in the variant's id already, and so its kernel's variants can share one note.
        if others := [text for text in choice.used if not text.startswith(f"{build.kernel.autotune_config} (")]:
            build.note(f"autotuned kernels ran as {', '.join(others)}")


def pinned(program: Callable[..., Any], build: Build) -> Callable[..., Any]:
    """`program`, launching with the suite's choice of config."""

    def launch(*values: Any) -> Any:
        with chosen_config(build, hooks=True) as choice:
            result = program(*values)
        choice.require_met(build)
        return result

    return launch


def _try_one_config(tuner: Any, args: tuple[Any, ...], named: Json) -> None:
    """One of a search's trial launches, with its hooks."""

    def once(launch: Callable[[], None], **_: object) -> list[float]:
        launch()
        return [0.0]

    for config in candidate_configs(tuner, args, named).values():
        tuner.nargs = dict(zip(tuner.arg_names, args, strict=False))
        with replaced(tuner, "do_bench", once):
            ran = tuner._bench(*args, config=config, **named) == [0.0]
        if ran:
            tuner.pre_hook({**tuner.nargs, **named, **config.all_kwargs()}, reset_only=True)
            return


def with_first_trials(program: Callable[..., Any]) -> Callable[..., Any]:
    """`program`, whose first call makes a trial launch even where an earlier variant's search has chosen the config.

    Trials run on the real args, and can spoil them. Whether that shows must not depend on what the worker ran before.
    """
    met: set[int] = set()
    search = Autotuner.run
    called = False

    def run(tuner: Any, *args: Any, **named: Any) -> Any:
        if id(tuner) not in met and tuner.cache:
            _try_one_config(tuner, args, named)
        met.add(id(tuner))
        return search(tuner, *args, **named)

    def launch(*values: Any) -> Any:
        nonlocal called
        if called:
            return program(*values)
        called = True
        with replaced(Autotuner, "run", run):
            return program(*values)

    return launch


@contextmanager
def every_config() -> Iterator[None]:
    """Each autotuner compiles all that it might pick, and passes over those that a real search would."""

    def run(tuner: Any, *args: Any, **named: Any) -> Any:
        compiled, refusal = None, None
        for config in candidate_configs(tuner, args, named).values():
            try:
                compiled = run_config(tuner, config, args, named, hooks=False)
            except Exception as error:
                if not is_passed_over(error):
                    raise
                refusal = error
        if compiled is None and refusal is not None:
            raise refusal
        return compiled

    with replaced(Autotuner, "run", run):
        yield


@contextmanager
def listing_configs(build: Build) -> Iterator[list[str]]:
    """Within this block nothing is launched, and each autotuner adds the names of what it might pick."""
    names: list[str] = []

    def run(tuner: Any, *args: Any, **named: Any) -> None:
        names.extend([name for name in candidate_configs(tuner, args, named) if name not in names])

    with jit.compile_only(build), replaced(Autotuner, "run", run):
        yield names


def names_in_wrapper(find_wrapper: Callable[[], Callable[..., Any]], build: Build, device: str) -> list[str]:
    """The wrapper is found inside the block, since importing it may need the stand-in for a GPU."""
    from kassay_adapter.rehearsal import walk_through

    with listing_configs(build) as names:
        walk_through(find_wrapper(), build, device)
    return names
