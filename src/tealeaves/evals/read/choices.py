"""Which metric, filter and split to read, where the input offers several."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Literal

from tealeaves.errors import InputError, OptionError
from tealeaves.evals.read.rows import ReadOptions
from tealeaves.messages import Note, listed, option
from tealeaves.options import as_list

Kind = Literal["metric", "filter", "split"]
_KINDS: tuple[Kind, ...] = ("metric", "filter", "split")
_FROM_METADATA = ("eval", "cluster", "slice")
# Options that only one kind of input has a use for.
_NEEDS = {"sheet": "is a workbook", "instances": "is a SWE-bench result that lacks its questions"}


class NoScores(InputError):
    """A file with nothing to analyse. In a folder that has other results, it is only noted."""

    def __init__(self, source: object, cause: str, remedy: str, task: str | None = None) -> None:
        super().__init__(source, cause, remedy)
        self.task = task


class Choices:
    """One choice for each eval, shared by all inputs, so that like is compared with like."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        roles = dict(options["columns"] or {})
        if options["cluster"]:
            roles["cluster"] = options["cluster"]
        self.keys = {role: key for role, key in roles.items() if role in _FROM_METADATA}
        """For each role that a log's metadata is to play, its key."""
        self.table_roles = [role for role in roles if role not in _FROM_METADATA]
        self.score_names: list[str] = []
        """What the inputs call the scores that were read."""
        self._used: set[str] = set()
        self._made: dict[tuple[Kind, str], str] = {}
        self._offered: dict[tuple[Kind, str], dict[str, None]] = defaultdict(dict)

    def asked(self, kind: Kind) -> Sequence[str]:
        return as_list(self.options[kind])

    def unused(self, kind: Kind) -> list[str]:
        made = {chosen for key, chosen in self._made.items() if key[0] == kind}
        return [name for name in self.asked(kind) if name not in made]

    def use(self, name: Literal["sheet", "instances"]) -> str | Path | None:
        self._used.add(name)
        return self.options[name]

    def pick(
        self,
        kind: Kind,
        eval_name: str,
        offered: Collection[str],
        source: object,
        defaults: Sequence[str] | None = None,
    ) -> str:
        """What was asked for, or else the first of `defaults`, which are `offered` if not given."""
        key = kind, eval_name
        self._offered[key] |= dict.fromkeys(offered)
        if key not in self._made:
            fallback = offered if defaults is None or len(offered) == 1 else defaults
            usable = [name for name in (*self.asked(kind), *fallback) if name in offered]
            if not usable:
                cause = f"it offers each {kind} in {listed(offered, 40)}"
                raise InputError(source, cause, f"Choose one with {option(kind)}")
            self._made[key] = usable[0]
            if kind == "metric":
                self.score_names.append(usable[0])
        if (chosen := self._made[key]) not in offered:
            raise InputError(
                source,
                f"{eval_name} is read with the {kind} {chosen!r}, but here it has only "
                f"{listed(offered, 40)}",
                f"Choose one that all inputs have with {option(kind)}",
            )
        return chosen

    def check_used(self, any_table: bool) -> None:
        """An option is used or refused, never ignored."""
        if self.table_roles and not any_table:
            role = self.table_roles[0]
            cause = f"a harness's log gives only its {listed(_FROM_METADATA)} by key, not {role!r}"
            remedy = (
                f"Pick the score with {option('metric')}" if role == "score" else "Leave it out"
            )
            raise OptionError("columns", cause, remedy)
        for name, need in _NEEDS.items():
            if self.options.get(name) is not None and name not in self._used:
                raise OptionError(name, f"no input {need}", "Leave it out")
        for kind in _KINDS:
            keys = [key for key in self._made if key[0] == kind]
            asked = self.asked(kind)
            if asked and len(self.unused(kind)) == len(asked):
                offered = {name: None for key in keys for name in self._offered[key]}
                if not offered:
                    raise OptionError(kind, f"no input has a {kind}", "Leave it out")
                cause = f"{asked[0]!r} is not in all the inputs"
                offered.pop(asked[0], None)
                raise OptionError(kind, cause, f"Choose from {listed(offered, 40)}")

    def notes(self) -> Iterator[Note]:
        evals = defaultdict(list)
        for (kind, name), chosen in self._made.items():
            others = tuple(other for other in self._offered[kind, name] if other != chosen)
            if others or chosen not in (self.asked(kind) or [chosen]):
                evals[kind, chosen, others].append(name)
        for (kind, chosen, others), names in evals.items():
            rest = f"; {option(kind)} picks another: {listed(others, 8)}" if others else ""
            yield Note(f"chosen-{kind}", f"{listed(names, 3)}: read the {kind} {chosen}{rest}.")
        for kind in _KINDS:
            if unused := self.unused(kind):
                yield Note(f"unused-{kind}", f"No eval was read with the {kind} {listed(unused)}.")
