"""The protocol for a new kind of input."""

from faithlab.core.erasable import Erasable


class Adapter(Erasable):
    """An `Erasable` that knows one kind of input. A subclass says three things.

    1. Its parts: pass `sizes`, and perhaps their names as `parts`, to the constructor.
    2. How to erase: override `evaluate`.
    3. If need be, how to read further forms of explanation: override `read_explanation`, turn
       them into one row for each example, and hand that to the inherited method.

    Attributes:
        fixed_parts: Whether all examples have the same parts, so that a larger `k` is an error.
        idle: True, by (example, part), where erasing changes nothing. Such a part is not paid
            for, and an explanation's rivals cite as many of them as it does.
        rows_per_mask: The most rows that `evaluate` asks for one mask.
        inputs: For a model that takes neither lists nor arrays, an object by which the cache
            reads a batch: `contents(batch)` gives bytes for each row, and `select(batch, rows)`
            a smaller batch.
    """
