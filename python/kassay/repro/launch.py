"""What a toolchain's `repro` module is asked, and answers: it has `write_launch(LaunchRequest) -> Launch`."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kassay_adapter.request import Arg, Json, Kernel

from .description import Style, Symptom, Variant
from .source import KernelSource
from .spelling import DtypeSpelling, entry_code, literal, unused_name


@dataclass
class Launch:
    """How a program compiles and calls one variant, as the toolchain's adapter does. Imports are added for it."""

    device: str  # of the tensors
    setup: list[str] = field(default_factory=list)  # statements at the top of the module
    before_call: list[str] = field(default_factory=list)  # statements for when the args are made
    call: str = ""  # an expression; empty if `setup` does all
    poisons_returned: bool = True  # has torch.empty fill its memory, at the price of deterministic algorithms


@dataclass(frozen=True)
class LaunchRequest:
    variant: Variant
    symptom: Symptom
    style: Style
    source: KernelSource
    reserved: frozenset[str]  # names that no arg's variable may hide

    @property
    def kernel(self) -> Kernel:
        return self.variant.kernel

    @property
    def passed(self) -> list[Arg]:
        """The args that the kernel is given, which leaves out those that it returns."""
        return [arg for arg in self.variant.args if arg.returned is None]

    @property
    def usual_device(self) -> str:
        """A compile needs no GPU."""
        return "cuda" if self.symptom.launches and self.kernel.target != "cpu" else "cpu"

    def variable(self, arg: Arg) -> str:
        return unused_name(arg.name, self.reserved)

    def global_variable(self, name: str) -> str:
        """A name for the program's own use that neither the user's code nor an arg has."""
        while self.source.mentions(name) or name in self.reserved or name in map(self.variable, self.variant.args):
            name += "_"
        return name

    def arguments(self, params: Json, spell: DtypeSpelling, names: Sequence[str] = ()) -> str:
        """The args, under `names` if there are any, and then `params`."""
        words = [self.variable(arg) if arg.dtype else "None" for arg in self.passed]
        if names:
            words = [f"{name}={word}" for name, word in zip(names, words, strict=True)]
        return ", ".join(words + keywords(params, spell))

    def function_call(self, spell: DtypeSpelling) -> str:
        """Of the suite's `call`, or else of its `entry`, with the args and the params."""
        return f"{entry_code(split_call(self.kernel)[1], spell)}({self.arguments(self.kernel.params, spell)})"


def keywords(params: Json, spell: DtypeSpelling) -> list[str]:
    return [f"{name}={literal(value, spell)}" for name, value in params.items() if name != "autotune_config"]


def split_call(kernel: Kernel) -> tuple[str, str]:
    """The file or module that holds the kernel, and its wrapper's name or its entry."""
    # A test's `kassay.check` is called by its address, and has a source and an entry that stand alone.
    if kernel.call and "::" not in kernel.call:
        source, _, name = kernel.call.rpartition(":")
        return source, name
    return kernel.source, kernel.entry
