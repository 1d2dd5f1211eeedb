"""Which metric, filter and split to read, where the input offers several."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from tealeaves.errors import InputError, OptionError
from tealeaves.evals.read.rows import ReadOptions
from tealeaves.messages import Note, listed, option
from tealeaves.options import as_list

Kind = Literal["metric", "filter", "split"]
_KINDS: tuple[Kind, ...] = ("metric", "filter", "split")


class NoScores(InputError):
    """A file with nothing to analyse. In a folder that has other results, it is only noted."""


class Choices:
    """One choice for each eval, shared by all inputs, so that like is compared with like."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.lower_is_better: dict[str, bool] = {}
        self._made: dict[tuple[Kind, str], str] = {}
        self._offered: dict[tuple[Kind, str], dict[str, None]] = defaultdict(dict)

    def asked(self, kind: Kind) -> Sequence[str]:
        return as_list(self.options[kind])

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
        if (chosen := self._made[key]) not in offered:
            raise InputError(
                source,
                f"{eval_name} is read with the {kind} {chosen!r}, but here it has only "
                f"{listed(offered, 40)}",
                f"Choose one that all inputs have with {option(kind)}",
            )
        return chosen

    def check_used(self) -> None:
        for kind in _KINDS:
            keys = [key for key in self._made if key[0] == kind]
            asked = self.asked(kind)
            if asked and not {self._made[key] for key in keys} & set(asked):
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
