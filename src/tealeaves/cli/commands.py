"""Make a command of a library function, from the inputs and options that the function declares."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Literal, get_origin

import lazy_loader
import numpy as np
from cyclopts import CycloptsError, Parameter, Token, convert

import tealeaves
from tealeaves.cli import flag
from tealeaves.cli.output import Output
from tealeaves.errors import OptionError
from tealeaves.io.paths import by_short_name
from tealeaves.options import REQUIRED, Input, alternatives, as_list, declaration

_OUTPUT = inspect.Parameter(
    "output", inspect.Parameter.KEYWORD_ONLY, default=Output(), annotation=Output
)


def __getattr__(name: str) -> Callable[..., int]:
    """Cyclopts asks for a command by name, and only when it runs."""
    if name not in dir(tealeaves):
        raise AttributeError(name)
    # SciPy imports all of NumPy, and these two, which nothing calls, are a tenth of a short run.
    for part in ("f2py", "testing"):
        setattr(np, part, lazy_loader.load(f"numpy.{part}", suppress_warning=True))
    return _command(getattr(tealeaves, name))


def _command(function: Callable[..., Any]) -> Callable[..., int]:
    signature = inspect.signature(function)
    declared = [
        parameter
        for parameter in signature.parameters.values()
        if not getattr(declaration(parameter.annotation), "python_only", False)
    ]
    parameters = [_as_typed(one, first=not place) for place, one in enumerate(declared)]
    if function.__name__ != "study_serve":
        parameters.append(_OUTPUT)
    as_command = inspect.Signature(parameters)

    def command(*args: Any, **kwargs: Any) -> int:
        typed = as_command.bind(*args, **kwargs).arguments
        output = typed.pop("output", _OUTPUT.default)
        if "out" in typed:
            output.check_apart_from(typed["out"])
        given = {one.name: _value(one, typed[one.name]) for one in declared if one.name in typed}
        paths = []
        if declared and declared[0].kind is inspect.Parameter.VAR_POSITIONAL:
            paths = given.pop(declared[0].name, [])
        elif parameters[0].kind is inspect.Parameter.VAR_POSITIONAL:
            given.setdefault(declared[0].name, [])
        result = function(*paths, **given)
        if function.__name__ == "study_serve":
            return _serve(result)
        output.show(result)
        return 1 if result.passed is False else 0

    command.__signature__ = as_command  # type: ignore[attr-defined]
    command.__annotations__ = {one.name: one.annotation for one in parameters}
    return command


def _as_typed(parameter: inspect.Parameter, *, first: bool) -> inspect.Parameter:
    """The same parameter, with a type that can be typed in a shell."""
    declared, default = declaration(parameter.annotation), parameter.default
    if isinstance(declared, Input) and (first or declared.positional):
        kind = parameter.VAR_POSITIONAL if declared.several else parameter.POSITIONAL_ONLY
        annotation: Any = Annotated[str, Parameter(help=declared.help)]
        return parameter.replace(kind=kind, default=REQUIRED, annotation=annotation)
    group = getattr(declared, "group", None) or "Options"
    shown: dict[str, Any] = {"help": declared.help, "group": group}
    if metavar := getattr(declared, "metavar", None):
        shown["metavar"] = metavar
    typed: Any = str if isinstance(declared, Input) else _shell_type(parameter.annotation)
    if typed is int:
        shown["converter"] = partial(_whole, parameter.name)
    if _is_mapping(parameter):
        typed = list[str]
    elif declared.several:
        typed, shown["consume_multiple"] = list[typed], declared.several == "spaced"
        default = default if default is REQUIRED else as_list(default) or None
    typed = typed | None if default is None else typed
    annotation = Annotated[typed, Parameter(name=flag(parameter.name), **shown)]
    return parameter.replace(kind=parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _whole(name: str, kind: Any, tokens: Sequence[Token]) -> Any:
    """Cyclopts would round 2.5."""
    for token in tokens:
        try:
            is_whole = float(token.value).is_integer()
        except ValueError:
            is_whole = False
        if not is_whole:
            raise CycloptsError(msg=f"{flag(name)}: {token.value!r} is not a whole number.")
    return convert(kind, tokens)


def _shell_type(hint: Any) -> Any:
    """The first of an option's types, if a shell can give it. Anything else is given as text."""
    kind = alternatives(hint)[0]
    return kind if kind in (bool, int, float) or get_origin(kind) in (Literal, tuple) else str


def _is_mapping(parameter: inspect.Parameter) -> bool:
    return get_origin(alternatives(parameter.annotation)[0]) is Mapping


def _value(parameter: inspect.Parameter, typed: Any) -> Any:
    several = declaration(parameter.annotation).several
    if several == "named":
        return by_short_name(typed, parameter.name)
    if not _is_mapping(parameter):
        return list(typed) if several else typed
    pairs: dict[str, str] = {}
    for key, _, value in (entry.partition("=") for entry in typed):
        if not value:
            remedy = f"Write {declaration(parameter.annotation).metavar}"
            raise OptionError(parameter.name, f"nothing is given for {key!r}", remedy)
        if pairs.setdefault(key, value) != value:
            raise OptionError(parameter.name, f"{key!r} is given twice", "Choose one")
    return pairs


def _serve(server: "tealeaves.StudyServer") -> int:
    with server:
        print(f"Serving at {server.address} until Ctrl-C.")
        print(f"Send each rater one link from {server.links_file} ({len(server.links):,} in all).")
        if sys.stdout.isatty():  # Anywhere else, this may end up in a log.
            print(f"The first is {server.links[0]}")
        sys.stdout.flush()
        server.wait()
    return 0
