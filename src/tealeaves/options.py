"""How an option is declared once, for Python, the command line and the docs.

A group of options is a `TypedDict` whose keys are annotated with an `Option`. A function that takes
`**options: Unpack[Group]` is completed by editors, and `takes_options` does the rest.
"""

import inspect
import math
import textwrap
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import wraps
from numbers import Real
from types import UnionType
from typing import Annotated, Any, Literal, ParamSpec, TypeVar, cast, get_args, get_origin

from tealeaves.errors import OptionError, check_choice
from tealeaves.parallel import limited_to
from tealeaves.result import Result

P = ParamSpec("P")
T = TypeVar("T")

REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Option:
    """A keyword argument, and the flag of the same name. A `Literal` type lists its choices."""

    default: Any
    help: str
    _: KW_ONLY
    python: str = ""
    """What the docstring adds to `help`."""
    group: str | None = None
    """Its heading in a command's help."""
    least: float | None = None
    above: float | None = None
    most: float | None = None
    below: float | None = None
    check: Callable[[Any], object] | None = None
    """Raises `OptionError` for what neither type nor bounds rule out."""
    several: Literal["repeated", "spaced"] | None = None
    """Whether it takes a list, and if a command may then have `--topics 5 10` for two flags."""
    metavar: str | None = None
    """What stands for its value in a command's help."""
    python_only: bool = False
    reported: bool = True
    """False keeps it out of results, as it may hold a secret or cannot change a number."""


@dataclass(frozen=True)
class Input:
    """What a function works on. In a command, the first is positional and the rest are flags."""

    help: str
    _: KW_ONLY
    python: str = ""
    several: Literal["repeated", "named"] | None = None
    """Whether a command takes many paths: as a list, or as a mapping from their short names."""
    positional: bool = False


def _check_alpha(alpha: float) -> None:
    if alpha > 0.5:
        remedy = "Give the accepted risk, up to 0.5: 95% confidence is 0.05"
        raise OptionError("alpha", f"{alpha:g} is out of range", remedy)


Alpha = Annotated[
    float,
    Option(
        0.05,
        "The accepted risk of calling a gap real when it is not. 0.05 gives 95% intervals.",
        above=0,
        check=_check_alpha,
    ),
]
Seed = Annotated[
    int, Option(0, "The same seed and input give the same result.", least=0, most=2**63 - 1)
]
Threads = Annotated[
    int | None,
    Option(None, "How many cores to use. By default, all.", least=1, most=1024, reported=False),
]


def check_encoding(name: str, parameter: str = "encoding") -> None:
    try:
        "".encode(name)
    except (LookupError, TypeError):
        remedy = "Use a name such as cp1252 or utf-16"
        raise OptionError(parameter, f"{name!r} is not known", remedy) from None


Encoding = Annotated[
    str,
    Option("utf-8", "The encoding of text files, such as cp1252 or utf-16.", check=check_encoding),
]


def takes_options(function: Callable[P, T]) -> Callable[P, T]:
    """Check `**options`, fill in defaults, record them in the result, and list them in help."""
    signature = inspect.signature(function)
    inputs = [one for one in signature.parameters.values() if one.kind is not one.VAR_KEYWORD]
    (group,) = get_args(signature.parameters["options"].annotation)
    hints = _hints(group)

    @wraps(function)
    def call(*args: Any, **given: Any) -> T:
        named = {one.name: given.pop(one.name) for one in inputs if one.name in given}
        options = completed(group, given)
        with limited_to(options.get("threads")):
            result: Any = function(*args, **named, **options)
        if isinstance(result, Result):
            reported = (name for name in options if declaration(hints[name]).reported)
            result = replace(result, options={name: options[name] for name in reported})
        return cast(T, result)

    keywords = (
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=hint)
        for name, hint in hints.items()
        for default in [declaration(hint).default]
    )
    parameters = [*inputs, *keywords]
    call.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    call.__doc__ = _with_arguments(inspect.getdoc(function) or "", parameters)
    return call


def completed(group: Any, given: Mapping[str, Any]) -> Any:
    """Every option of a group, checked, with defaults for those not given."""
    hints = _hints(group)
    if unknown := given.keys() - hints.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    options = {name: given.get(name, declaration(hint).default) for name, hint in hints.items()}
    for name, value in options.items():
        if value is REQUIRED:
            raise TypeError(f"missing required keyword argument {name!r}")
    return options | {name: _checked(name, hints[name], value) for name, value in given.items()}


def only(group: Any, options: Mapping[str, Any]) -> Any:
    """Those of `options` that belong to a group, to pass on to another function."""
    return {name: options[name] for name in _hints(group) if name in options}


def as_list(value: Any) -> list[Any]:
    """The values of an option that takes several."""
    if value is None:
        return []
    return list(value) if _is_several(value) else [value]


def declaration(hint: Any) -> Any:
    """The `Option` or `Input` in an annotation."""
    return hint.__metadata__[-1]


def alternatives(hint: Any) -> tuple[Any, ...]:
    """The types that an annotation allows."""
    kind = hint.__origin__
    return get_args(kind) if get_origin(kind) in (typing.Union, UnionType) else (kind,)


def _hints(group: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(group, include_extras=True)
    return {n: get_args(h)[0] if get_origin(h) is typing.Required else h for n, h in hints.items()}


def _is_several(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _checked(name: str, hint: Any, value: Any) -> Any:
    option, kinds = declaration(hint), alternatives(hint)
    if Any in kinds or (value is None and type(None) in kinds):
        return value
    if option.several and _is_several(value):
        values = [_checked_value(name, option, kinds, one) for one in value]
        if not values and option.default is not None:
            raise OptionError(name, "it is empty", "Give one value or more")
        return values
    return _checked_value(name, option, kinds, value)


def _checked_value(name: str, option: Option, kinds: tuple[Any, ...], value: Any) -> Any:
    choices = [one for kind in kinds if get_origin(kind) is Literal for one in get_args(kind)]
    if choices and str not in kinds and not callable(value):
        value = value.lower() if isinstance(value, str) else value
        check_choice(name, value, choices)
    elif set(kinds) <= {bool, type(None)} and value not in (True, False):
        raise OptionError(name, f"{value!r} is neither True nor False", "Give one of those")
    elif kinds[0] in (int, float):
        value = _number(name, option, kinds[0], value)
    if option.check is not None:
        option.check(value)
    return value


def _number(name: str, option: Option, kind: type[int | float], value: Any) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if (
        is_number
        and math.isfinite(value)
        and (kind is float or value == math.floor(value))
        and (option.least is None or option.least <= value)
        and (option.above is None or option.above < value)
        and (option.most is None or value <= option.most)
        and (option.below is None or value < option.below)
    ):
        return kind(value)
    remedy = " ".join([f"Give a {'whole ' if kind is int else ''}number", *_bounds(option)])
    raise OptionError(name, f"{value!r} is out of range", remedy)


def _bounds(option: Option) -> Iterator[str]:
    both_included = option.least is not None and option.most is not None
    has_low = option.least is not None or option.above is not None
    words = {
        "from": option.least,
        "above": option.above,
        "to" if both_included else "and up to" if has_low else "up to": option.most,
        "and below" if has_low else "below": option.below,
    }
    return (f"{word} {bound:,}" for word, bound in words.items() if bound is not None)


def _with_arguments(docstring: str, parameters: Iterable[inspect.Parameter]) -> str:
    lines = ["Args:"]
    for parameter in parameters:
        declared = declaration(parameter.annotation)
        star = "*" if parameter.kind is parameter.VAR_POSITIONAL else ""
        text = f"{star}{parameter.name}: {declared.help} {declared.python}"
        lines += textwrap.wrap(text, 96, initial_indent=" " * 4, subsequent_indent=" " * 8)
    opening, heading, rest = docstring.partition("Returns:")
    return "\n\n".join([opening.rstrip(), "\n".join(lines), heading + rest]).rstrip()
