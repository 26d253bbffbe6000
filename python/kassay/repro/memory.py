"""The functions with which a program arranges memory as the sweep did."""

_PAGES = '''\
def paged_bytes(size, edge, layouts, poison):
    """Only the pages that hold elements are mapped, and nothing near them. A page starts `edge` bytes in."""
    unmapped, pages = 1 << 34, set()
{reserve}
    base += unmapped + -edge % page
    for start, shape, strides in layouts:  # in bytes
        addresses = torch.tensor(base + start)
        for count, stride in zip(shape, strides):
            addresses = addresses[..., None] + torch.arange(count) * stride
        pages.update((addresses // page * page).unique().tolist())
    for address in pages:
{map}
    storage = torch._C._construct_storage_from_data_pointer(base, device, size)
    return torch.empty(0, dtype=torch.uint8, device=device).set_(storage, 0, (size,), (1,))'''

_RESERVE = {
    "cpu": """\
    libc, page, device = ctypes.CDLL(None), mmap.PAGESIZE, torch.device("cpu")
    libc.mmap.restype = ctypes.c_ssize_t
    base = libc.mmap(None, ctypes.c_size_t(size + 2 * unmapped), 0, 0x4022, -1, ctypes.c_size_t(0))  # no access yet
    assert base != -1""",
    "cuda": """\
    cuda, page, device = ctypes.CDLL("libcuda.so.1"), 2 << 20, torch.zeros(1, device="cuda").device
    u64, block = ctypes.c_uint64, ctypes.c_uint64()
    reserved = u64((size + 2 * unmapped) // page * page)
    assert not cuda.cuMemAddressReserve(ctypes.byref(block), reserved, u64(0), u64(0), u64(0))
    base = block.value""",
}
_MAP = {
    "cpu": """\
        assert not libc.mprotect(ctypes.c_void_p(address), ctypes.c_size_t(page), mmap.PROT_READ | mmap.PROT_WRITE)
        ctypes.memset(address, poison, page)""",
    "cuda": """\
        memory, kind, access = u64(), (ctypes.c_int * 8)(1, 0, 1, device.index), (ctypes.c_int * 3)(1, device.index, 3)
        assert not cuda.cuMemCreate(ctypes.byref(memory), u64(page), kind, u64(0))
        assert not cuda.cuMemMap(u64(address), u64(page), u64(0), memory, u64(0))
        assert not cuda.cuMemSetAccess(u64(address), u64(page), access, u64(1))
        assert not cuda.cuMemsetD8_v2(u64(address), poison, u64(page))""",
}

_LATE_INPUTS = '''\
@contextlib.contextmanager
def late_inputs(*tensors):
    """The current stream is a busy one, and the tensors get their values on it."""
    values = [tensor.clone() for tensor in tensors]
    for tensor in tensors:
        tensor.untyped_storage().fill_(0)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(1 << 27)
        for tensor, value in zip(tensors, values):
            tensor.copy_(value)
        yield'''

_SHARED_POISON = '''\
def poison_shared_memory(word):
    """Leaves `word` all over it, as any earlier kernel is free to."""
    gpu = torch.cuda.get_device_properties(torch.zeros(1, device="cuda").device)
    size = gpu.shared_memory_per_block_optin
    ptx = f""".version 6.3\\n.target sm_70\\n.address_size 64\\n.extern .shared .align 4 .b8 words[];
        .visible .entry fill() {{ .reg .pred p; .reg .u32 at, end; mov.u32 at, words; add.u32 end, at, {size};
        next: st.volatile.shared.u32 [at], {word}; add.u32 at, at, 4; setp.lt.u32 p, at, end; @p bra next; ret; }}"""
    cuda, module, fill = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    assert not cuda.cuModuleLoadData(ctypes.byref(module), ptx.encode())
    assert not cuda.cuModuleGetFunction(ctypes.byref(fill), module, b"fill")
    assert not cuda.cuFuncSetAttribute(fill, 8, size)  # its most dynamic shared memory
    assert not cuda.cuLaunchKernel(fill, gpu.multi_processor_count, 1, 1, 1, 1, 1, size, None, None, None)'''

NAMES = "paged_bytes late_inputs poison_shared_memory"


def memory_helpers(body: list[str], device: str) -> list[str]:
    """Those that `body` calls."""
    text = "\n".join(body)
    helpers = []
    if "paged_bytes(" in text:
        helpers.append(_PAGES.format(reserve=_RESERVE[device], map=_MAP[device]))
    if "late_inputs(" in text:
        helpers.append(_LATE_INPUTS)
    if "poison_shared_memory(" in text:
        helpers.append(_SHARED_POISON)
    return helpers
