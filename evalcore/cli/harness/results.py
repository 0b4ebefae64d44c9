"""The `results_*.json` that the harness writes beside a run's samples."""

import json
from dataclasses import dataclass, field
from math import isclose
from typing import Any, Literal, TypeAlias

from evalcore.cli.files import File

Weighting: TypeAlias = Literal["size", "equal"]


def agrees(ours: float, theirs: float) -> bool:
    """To the precision of float32, in which some tasks add up their scores."""
    return isclose(ours, theirs, rel_tol=1e-5, abs_tol=1e-9)


@dataclass(frozen=True)
class Results:
    """With no `fields`, it stands for a file that is absent, and knows nothing."""

    label: str = ""
    fields: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, file: File) -> "Results":
        file.check_size()
        with file.text() as text:
            content = text.read()
        try:
            fields = json.loads(content)
        except ValueError as error:
            raise ValueError(f"{file.label} is not JSON: {error}") from error
        if not isinstance(fields, dict):
            raise ValueError(f"{file.label} is not a results file of the harness")
        return cls(file.label, fields)

    def _at(self, *keys: str) -> Any:
        found: Any = self.fields
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def settings_only(self) -> "Results":
        """What also holds for another run of the same tasks."""
        return Results(self.label, {key: self._at(key) for key in ("configs", "higher_is_better")})

    def has(self, task: str) -> bool:
        return any(self._at(part, task) for part in ("results", "configs", "higher_is_better"))

    def value(self, task: str, key: str, filter: str) -> float | None:
        found = self._at("results", task, f"{key},{filter}")
        return float(found) if isinstance(found, int | float) else None

    def size(self, task: str) -> int | None:
        """How many documents the run scored."""
        found = self._at("n-samples", task, "effective") or self._at("results", task, "sample_len")
        return found if isinstance(found, int) else None

    def description(self, task: str) -> list[str]:
        shots = self._at("n-shot", task)
        limit = self._at("config", "limit")
        return [f"{shots}-shot"] * (shots is not None) + [f"limit {limit}"] * bool(limit)

    def filters(self, task: str) -> list[str]:
        """In the order in which they ran."""
        configured = [entry["name"] for entry in self._at("configs", task, "filter_list") or ()]
        reported = [x.split(",", 1)[1] for x in self._at("results", task) or () if "," in x]
        return configured or list(dict.fromkeys(reported))

    def _entry(self, task: str, key: str) -> dict[str, Any] | None:
        for entry in self._at("configs", task, "metric_list") or ():
            name = str(entry.get("metric"))
            if name == key or name.startswith(f"def {key}("):  # a function is saved as its source
                return dict(entry)
        return None

    def aggregation(self, task: str, key: str) -> str | None:
        """A name or a function's source; "" for the metric's default; None if it is not listed."""
        entry = self._entry(task, key)
        return None if entry is None else str(entry.get("aggregation") or "")

    def higher_is_better(self, task: str, key: str) -> bool | None:
        said = self._at("higher_is_better", task, key)
        said = (self._entry(task, key) or {}).get("higher_is_better") if said is None else said
        return said if isinstance(said, bool) else None

    def groups(self) -> dict[str, set[str]]:
        """The tasks of each group, through any groups within it."""
        members = self._at("group_subtasks") or {}

        def leaves(name: str) -> set[str]:
            return set().union(*map(leaves, members[name])) if members.get(name) else {name}

        return {name: leaves(name) for name in members if members[name]}

    def weightings(self, group: str, reported: str) -> set[Weighting]:
        """Those that give the group's value of `reported`, which is "metric,filter".

        The file does not record `weight_by_size`, but its numbers show it.
        """
        key, filter = reported.split(",", 1)
        pairs = [
            (value, self.size(task) or 0)
            for task in self.groups()[group]
            if (value := self.value(task, key, filter)) is not None
        ]
        theirs = self.value(group, key, filter)
        total = sum(size for _, size in pairs)
        if theirs is None or not pairs:
            return {"size", "equal"}
        means: dict[Weighting, float] = {
            "equal": sum(value for value, _ in pairs) / len(pairs),
            # With no sizes on record, nothing here can rule this one out.
            "size": sum(value * size for value, size in pairs) / total if total else theirs,
        }
        found = {name for name, mean in means.items() if agrees(mean, theirs)}
        return found if total or "equal" not in found else {"equal"}

    def reported(self, group: str) -> list[str]:
        return [x for x in self._at("results", group) or () if "," in x and "_stderr," not in x]
