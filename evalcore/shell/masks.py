"""Masked entries are dropped. Under `jit`, where shapes are fixed, they stay with no weight."""

from dataclasses import dataclass

from evalcore.base.arrays import as_integer, bincount, namespace, segment_sum
from evalcore.base.types import Array
from evalcore.shell.numbering import factorize
from evalcore.shell.shortcuts import is_readable


@dataclass(frozen=True)
class Mask:
    """Which entries count. With no mask, both fields are None; otherwise one of them is."""

    kept: Array | None = None
    """The mask, if the other entries are dropped."""
    present: Array | None = None
    """The mask, if the other entries stay."""

    @staticmethod
    def of(mask: Array | None) -> "Mask":
        return Mask(kept=mask) if mask is None or is_readable(mask) else Mask(present=mask)

    def apply(self, x: Array) -> Array:
        """`x` without its masked entries, or with a valid entry in place of each."""
        if self.present is None:
            return x if self.kept is None else x[self.kept]
        xp = namespace(self.present)
        stand_in = x[xp.argmax(self.present)]
        return xp.where(xp.reshape(self.present, (-1,) + (1,) * (x.ndim - 1)), x, stand_in)

    def renumber(self, ids: Array, count: int) -> tuple[Array, int]:
        """Close the gaps that dropping entries left in `ids`, which were below `count`."""
        return (ids, count) if self.kept is None else factorize(ids)

    def occupied(self, unit: Array | None, count: int) -> Array | None:
        """Which of `count` units have an entry that counts, or None if all have."""
        if unit is None or self.present is None:
            return self.present
        return segment_sum(as_integer(self.present), unit, count) > 0

    def occupied_groups(self, group: Array, count: int) -> Array | None:
        """The same for a user's groups, of whose number `count` may be only a bound."""
        if self.present is None and not is_readable(group):
            return bincount(group, count) > 0
        return self.occupied(group, count)
