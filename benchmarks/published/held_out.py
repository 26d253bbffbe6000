from published.operation import Operation

OPERATIONS: list[Operation] = []
