"""kassay's dtypes, and how each library spells them."""

from typing import NamedTuple


class Dtype(NamedTuple):
    size: int
    name: str  # in NumPy, torch and TileLang
    triton: str  # in triton.language


DTYPES = {
    "f64": Dtype(8, "float64", "float64"),
    "f32": Dtype(4, "float32", "float32"),
    "f16": Dtype(2, "float16", "float16"),
    "bf16": Dtype(2, "bfloat16", "bfloat16"),
    "e4m3": Dtype(1, "float8_e4m3fn", "float8e4nv"),
    "e5m2": Dtype(1, "float8_e5m2", "float8e5"),
    "i64": Dtype(8, "int64", "int64"),
    "i32": Dtype(4, "int32", "int32"),
    "i16": Dtype(2, "int16", "int16"),
    "i8": Dtype(1, "int8", "int8"),
    "u64": Dtype(8, "uint64", "uint64"),
    "u32": Dtype(4, "uint32", "uint32"),
    "u16": Dtype(2, "uint16", "uint16"),
    "u8": Dtype(1, "uint8", "uint8"),
    "bool": Dtype(1, "bool", "int1"),
}
DTYPES_BY_NAME = {dtype.name: dtype for dtype in DTYPES.values()}
FLOATS = ("f64", "f32", "f16", "bf16", "e4m3", "e5m2")
