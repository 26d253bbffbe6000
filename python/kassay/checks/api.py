"""`check` and `keep`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeVar, cast

from kassay.checks import current
from kassay.checks.options import Function, Kept, Options, unwrapped
from kassay.checks.result import Result

T = TypeVar("T")


def keep(value: T) -> T:
    """Marks an argument of `check` as one whose values must not be drawn anew. The result is good for nothing else.

    It may be a tensor, a list or dict of them, or a kernel whose parameters are meant.
    """
    return cast(T, Kept(unwrapped(value)))


def check(
    kernel: Function,
    reference: Function,
    args: Sequence[Any],
    kwargs: Mapping[str, Any] | None = None,
    *,
    inputs: Literal["all", "given"] | None = None,
    configs: Literal["all"] | None = None,
    must_see: float | None = None,
    clobbers: Any = (),
    accept: Function | Mapping[str | int, Function] | None = None,
    explore: bool | int = False,
    seed: int = 0,
    precision: Mapping[str, Any] | None = None,
) -> Result:
    """Checks that `kernel(*args, **kwargs)` and its gradients are the reference's, but for rounding.

    The given values are tried first, and then float tensors are drawn anew, with the same sign and scale.

    Args:
        inputs: "all" adds huge and tiny values, and "given" draws nothing.
        configs: "all" tries every config of each Triton autotuner that the kernel reaches.
        must_see: a relative error. A check that would have missed one this large is inconclusive.
        clobbers: the inputs that the kernel may overwrite, as tensors, names or positions; or True for all.
        accept: where several answers are right, a function of the inputs and outputs that says which elements are.
        explore: also tries other sizes, layouts and special values; a number limits those variants.
        seed: for the values that are drawn.
        precision: what the kernel may do, as a suite declares it, such as {"accumulate": "f16"}.

    Raises:
        Finding: the verdict is against the kernel, or is `inconclusive`.
        CannotCheck: there is no verdict.
    """
    __tracebackhide__ = True
    kwargs = {} if kwargs is None else kwargs
    options = Options(
        kernel, reference, args, kwargs, inputs, configs, must_see, clobbers, accept, explore, seed, precision
    )
    address = current.next_address()
    if current.stand_in is not None:
        current.stand_in(address, options)
        return Result("pass", 0.0)

    from kassay.checks.in_process import run_check

    outcome = run_check(address, options)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
