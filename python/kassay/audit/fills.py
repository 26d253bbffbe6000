"""What uninitialised memory holds during a run: zeros, or a poison that no kernel would write."""

from typing import Any

import torch
from kassay_adapter import torch_compile
from kassay_adapter.allocations import POISON_BYTE, UNINITIALISED
from kassay_adapter.tensors import bits, tensor_on
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

_INTEGER_POISON_BYTE = 0xA5  # POISON_BYTE would give -1, which kernels do write
_AFTER_DISPATCH_MODES = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.Python)


def whole_storage(tensor: Any, dtype: Any = None) -> Any:
    """All the memory that a kernel can reach through this tensor, flat. Autograd does not see writes to it."""
    dtype = dtype or tensor.dtype
    storage = tensor.untyped_storage()
    return tensor_on(storage, torch.uint8, 0, [storage.nbytes() - storage.nbytes() % dtype.itemsize], [1]).view(dtype)


def is_plain(tensor: Any) -> bool:
    """Whether it is real memory, of elements that `bits` can read."""
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__ or tensor.layout != torch.strided:
        return False
    return not tensor.is_meta and tensor.element_size() <= 8 and torch._C._has_storage(tensor)


def fill_byte(dtype: Any, poisoned: bool) -> int:
    if not poisoned:
        return 0
    if dtype == torch.bool:
        return 1
    return POISON_BYTE if dtype.is_floating_point or dtype.is_complex else _INTEGER_POISON_BYTE


def holds_poison(tensor: Any) -> Any:
    """For each element."""
    pattern = bytes([fill_byte(tensor.dtype, True)]) * tensor.element_size()
    return bits(tensor) == int.from_bytes(pattern, "little", signed=tensor.element_size() > 1)


def poison_is_unmistakable(dtype: Any) -> bool:
    """A short integer may rightly have any value."""
    return bool(dtype.is_floating_point or dtype.itemsize >= 4)


def describe_unwritten(left: Any) -> str:
    first = [int(index) for index in torch.unravel_index(left.reshape(-1).byte().argmax(), left.shape or (1,))]
    return f"{int(left.sum())} of {left.numel()} elements were not written, the first at {first}"


class Filling(TorchDispatchMode):  # type: ignore[misc,unused-ignore]
    """While active, torch's `empty` factories give filled memory. A subclass is told of each, and of each read."""

    supports_higher_order_operators = True

    def __init__(self, poisoned: bool) -> None:
        super().__init__()
        self.poisoned = poisoned

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # the default imports torch._dynamo, which takes seconds

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if not isinstance(func, torch._ops.OpOverload):
            return func(*args, **kwargs)
        if func.namespace != "aten":
            return self._call_custom_operator(func, args, kwargs)
        name = func.overloadpacket.__name__
        if self.poisoned and not name.endswith("_like") and not name.startswith("new_"):
            self.note_operands(func, args)
        made = func(*args, **kwargs)
        if name in UNINITIALISED and "out" not in kwargs and is_plain(made) and made.numel():
            whole_storage(made, torch.uint8).fill_(fill_byte(made.dtype, self.poisoned))
            self.note_allocation(made)
        return made

    def _call_custom_operator(self, func: Any, args: Any, kwargs: Any) -> Any:
        """torch suspends a mode while an operator runs, but this one may allocate and launch."""
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        if not tensors or not all(map(is_plain, tensors)):
            return func(*args, **kwargs)
        keys = torch._C._dispatch_keys(tensors[0])
        for tensor in tensors[1:]:
            keys = keys | torch._C._dispatch_keys(tensor)
        with self:
            return func.redispatch(keys & _AFTER_DISPATCH_MODES, *args, **kwargs)

    def note_allocation(self, tensor: Any) -> None:
        pass

    def note_operands(self, func: Any, args: Any) -> None:
        pass


torch_compile.never_compile(Filling.__torch_dispatch__)
