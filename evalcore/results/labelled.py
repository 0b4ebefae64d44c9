"""Results whose values have names."""

from collections.abc import Hashable
from typing import Any, Self, cast

from evalcore.backend import Array, backend_of
from evalcore.results.base import Result, plain
from evalcore.results.codes import decode


class Labelled(Result):
    """A mixin for results that may have a value for each class, label, output or model."""

    label_codes: Array | None
    label_names: tuple[Hashable, ...] | None

    @property
    def labels(self) -> Any:
        """What each value is for, in the shape of the values; None if they have no names."""
        names = self.label_names
        return None if names is None else decode(self.label_codes, names.__getitem__)

    def labelled(self, names: tuple[Hashable, ...] | None) -> Self:
        """With `names` for the entries of its last axis."""
        if names is None:
            return self
        bits = self._leaves()["note_bits"]
        xp = backend_of(bits).xp
        codes = xp.broadcast_to(xp.arange(len(names)), bits.shape)
        return self._with({"label_codes": codes, "label_names": names})

    def titled(self, name: str) -> str:
        return name if self.label_names is None else f"{name} of {self.labels}"

    def to_dict(self) -> dict[str, Any]:
        named = {} if self.label_names is None else {"labels": plain(self.labels)}
        return named | super().to_dict()

    def _own_rows(self) -> list[dict[str, Any]]:
        (row,) = super()._own_rows()
        return [self.label_cell() | {key: cell for key, cell in row.items() if key != "labels"}]

    def label_cell(self) -> dict[str, Any]:
        if self.label_names is None:
            return {}
        # A table would show True and False as a mark and a blank.
        return {"label": str(self.labels) if isinstance(self.labels, bool) else self.labels}

    def _prefix(self, index: int) -> str:
        named = self.label_names is not None and self._leaves()["note_bits"].ndim == 1
        return "" if named else super()._prefix(index)

    def __getitem__(self, index: Hashable) -> Any:
        """The result at a position, for an integer; or else the one that has this name."""
        if hasattr(index, "__index__") or isinstance(index, slice | list):
            return self._entry(cast(int, index))
        codes, names = self._leaves().get("label_codes"), self.label_names or ()
        if codes is None or codes.ndim == 0 or index not in names:
            raise KeyError(f"there is no value for {index!r}; the names are {list(names)!r:.200}")
        if codes.ndim > 1:
            return self.stack([entry[index] for entry in self])
        xp = backend_of(codes).xp
        return self._entry(xp.argmax(xp.astype(codes == names.index(index), xp.int8)))
