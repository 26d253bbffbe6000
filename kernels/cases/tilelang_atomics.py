import tilelang.language as T


def add_groups(count: int, group: int) -> object:
    """Adds each `group` neighbours into one element. With four values to a thread, the loop is vectorised."""

    @T.prim_func
    def main(x: T.Tensor((count,), "float32"), sums: T.Tensor((count // group,), "float32")) -> None:
        with T.Kernel(1, threads=count // 4):
            for i in T.Parallel(count):
                T.atomic_add(sums[i // group], x[i])

    return main


def compact(count: int, in_variable: bool) -> object:
    """Lists the indices of the flags that are set, in any order."""

    @T.prim_func
    def main(
        flags: T.Tensor((count,), "int32"), indices: T.Tensor((count,), "int32"), found: T.Tensor((1,), "int32")
    ) -> None:
        with T.Kernel(count // 128, threads=128) as block:
            i = block * 128 + T.get_thread_binding()
            if flags[i] > 0:
                if in_variable:
                    kept = T.alloc_var("int32")
                    kept = T.atomic_add(found[0], 1, return_prev=True)
                    if kept < count:
                        indices[kept] = i
                else:
                    slot = T.atomic_add(found[0], 1, return_prev=True)
                    if slot < count:
                        indices[slot] = i

    return main
