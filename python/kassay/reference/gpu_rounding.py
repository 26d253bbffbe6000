"""`Rounding` as one kernel. As torch's operations it makes four passes over memory, which are most of a run's time."""

import math

from torch.cuda import jiterator

# Its numbers must all be doubles, and `half` and `mask` are powers of two, which those hold.
_SOURCE = """
template <typename T> T round_stretched(T x, T stretch, T half, T mask, T normal, T spacing, T largest) {
    T rounded = __longlong_as_double((__double_as_longlong(x * stretch) + (long long)half) & (long long)mask);
    if (fabs(rounded) > largest) {
        rounded = rounded * __longlong_as_double(0x7ffLL << 52);
    } else if (fabs(rounded) < normal) {
        rounded = rint(rounded / spacing) * spacing;
    }
    return x == x ? rounded / stretch : x;
}
"""

round_stretched = jiterator._create_jit_fn(
    _SOURCE, stretch=1.0, half=0.0, mask=-1.0, normal=0.0, spacing=1.0, largest=math.inf
)
