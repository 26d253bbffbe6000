"""All of the operations, by name."""

from published import development, held_out

GROUPS = {"development": development.OPERATIONS, "held out": held_out.OPERATIONS}
OPERATIONS = {operation.name: operation for group in GROUPS.values() for operation in group}
