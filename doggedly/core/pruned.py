"""The outcome of pruning."""

from doggedly.core.value import Value


class Pruned(Value):
    """What went, or would go. A trimmed run has lost only its working papers."""

    trimmed_runs: int
    deleted_runs: int
    facts: int
    snapshots: int
