"""Every command is its function: the same options, defaults, help and checks."""

import inspect
import json
import random
import re
import subprocess
import sys
import threading
from functools import wraps
from typing import Literal, get_args, get_origin

import pytest
from threadpoolctl import threadpool_info

import tealeaves
from tealeaves.options import REQUIRED, Option, alternatives, as_list, declaration

FUNCTIONS = [name for name in tealeaves.__all__ if name.islower()]
OUTPUT_FLAGS = {"--json", "--markdown", "--all", "--html", "--export"}
every_function = pytest.mark.parametrize("name", FUNCTIONS)


def flag(name):
    one_at_a_time = {"columns": "column", "sizes": "size"}
    return "--" + one_at_a_time.get(name, name).replace("_", "-")


def parameters(name):
    return inspect.signature(getattr(tealeaves, name)).parameters.values()


def declared_options(name):
    for parameter in parameters(name):
        if isinstance(option := declaration(parameter.annotation), Option):
            yield parameter, option


def is_positional(name, parameter):
    first = parameter.name == next(iter(parameters(name))).name
    return first or getattr(declaration(parameter.annotation), "positional", False)


def least_call(name):
    """What must be given, in Python and as a command. Options are checked before any is opened."""
    keywords, words = {}, name.split("_")
    for parameter in parameters(name):
        if parameter.default is REQUIRED and parameter.kind is not parameter.VAR_POSITIONAL:
            text = "http://absent.invalid" if parameter.name == "endpoint" else "absent"
            value = 2 if alternatives(parameter.annotation)[0] is int else text
            keywords[parameter.name] = value
            words += [value] if is_positional(name, parameter) else [flag(parameter.name), value]
    return keywords, words


def choices(parameter):
    kinds = alternatives(parameter.annotation)
    return [one for kind in kinds if get_origin(kind) is Literal for one in get_args(kind)]


def bad_values(parameter, option):
    yield from (bound for bound in (option.above, option.below) if bound is not None)
    if option.least is not None:
        yield option.least - 1
    if option.most is not None:
        yield option.most + 1
    if alternatives(parameter.annotation)[0] in (int, float):
        yield from (float("nan"), "many")
    if choices(parameter) and str not in alternatives(parameter.annotation):
        yield "unheard-of"


@every_function
def test_help_has_the_functions_flags_defaults_and_words(name, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "2000")
    shown = command(*name.split("_"), "--help").out
    rows = dict(re.findall(r"^│[ *]+(--[a-z0-9-]+)(.*)", shown, re.MULTILINE))
    for parameter in parameters(name):
        declared = declaration(parameter.annotation)
        if getattr(declared, "python_only", False):
            continue
        row = shown if is_positional(name, parameter) else rows.pop(flag(parameter.name))
        assert declared.help.replace("`", "") in row.replace("`", ""), parameter.name
        if parameter.default not in (None, REQUIRED):
            default = re.search(r"\[default: (.*?)\]", row)[1]
            assert all(str(one) in default for one in as_list(parameter.default)), parameter.name
    assert rows.keys() == (set() if name == "study_serve" else OUTPUT_FLAGS)


@every_function
def test_pythons_help_has_each_default_and_its_words(name):
    docstring = " ".join(getattr(tealeaves, name).__doc__.split())
    for parameter, option in declared_options(name):
        assert (parameter.kind, parameter.default) == (parameter.KEYWORD_ONLY, option.default)
        assert f"{parameter.name}: {option.help}" in docstring


@every_function
def test_a_command_passes_on_what_was_typed_and_no_default_of_its_own(name, command, monkeypatch):
    class Called(Exception):
        pass

    @wraps(getattr(tealeaves, name))
    def spy(*_, **given):
        raise Called(given)

    monkeypatch.setattr(tealeaves, name, spy)
    required, words = least_call(name)
    expected = {}
    for parameter, option in declared_options(name):
        if parameter.name in required or option.python_only:
            continue
        kind = alternatives(parameter.annotation)[0]
        if value := {bool: True, int: 3, float: 0.25}.get(kind) or choices(parameter)[-1:]:
            expected[parameter.name] = as_list(value)

    def passed(*more):
        with pytest.raises(Called) as call:
            command(*words, *more)
        names = {parameter.name for parameter, _ in declared_options(name)} - required.keys()
        return {key: as_list(value) for key, value in call.value.args[0].items() if key in names}

    assert passed() == {}
    typed = [flag(k) if v is True else f"{flag(k)}={v}" for k, (v,) in expected.items()]
    assert passed(*typed) == expected


@every_function
def test_a_bad_value_is_named_as_the_caller_wrote_it(name, command):
    keywords, words = least_call(name)
    for parameter, option in declared_options(name):
        for value in bad_values(parameter, option):
            with pytest.raises(tealeaves.OptionError) as refused:
                getattr(tealeaves, name)(**keywords | {parameter.name: value})
            assert refused.value.parameter == parameter.name
            assert str(refused.value).startswith(f"{parameter.name}: ")
            assert "--" not in str(refused.value)
            if not option.python_only:
                refusal = command(*words, f"{flag(parameter.name)}={value}").refusal
                assert flag(parameter.name) in refusal


@every_function
def test_an_unknown_keyword_is_a_type_error(name):
    with pytest.raises(TypeError, match="unexpected keyword argument 'alhpa'"):
        getattr(tealeaves, name)(**least_call(name)[0], alhpa=0.1)


# Runs a command as if on eight cores, and then prints the size of every pool that it used.
POOLS = """
import atexit, json, os, sys
import tealeaves.cli, tealeaves.parallel

os.cpu_count, os.sched_getaffinity = lambda: 8, lambda _: range(8)
sizes, make = [], tealeaves.parallel.Workers
tealeaves.parallel.Workers = lambda pool, count: sizes.append(count) or make(pool, count)

@atexit.register
def report():
    import polars, threadpoolctl
    native = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
    print(json.dumps({"own": sizes, "polars": [polars.thread_pool_size()], "native": native}))

tealeaves.cli.main()
"""
WORDS = [f"word{letter}" for letter in "abcdefghijklmnop"]
TEXTS = [" ".join(random.Random(seed).choices(WORDS, k=6)) for seed in range(100)]
TOPICS = [WORDS[:3], WORDS[3:6]]


def pools(folder, line):
    arguments = [sys.executable, "-c", POOLS, *line.split()]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {kind: set(sizes) for kind, sizes in json.loads(done.stdout.splitlines()[-1]).items()}


def test_threads_holds_every_pool_of_a_command(write, tmp_path):
    write("corpus.txt", "\n".join(TEXTS))
    write("topics.txt", "\n".join(map(" ".join, TOPICS)))
    coherence = "coherence topics.txt --corpus corpus.txt"
    assert pools(tmp_path, coherence)["own"] == {8}
    for line in (
        coherence,
        "index corpus.txt --out index",
        "fit corpus.txt --model plsi --topics 2 --runs 2 --out models",
        "perplexity models --corpus corpus.txt",
    ):
        found = pools(tmp_path, f"{line} --threads 1")
        assert found == {"own": {1}, "polars": {1}, "native": {1}}, line


def test_threads_holds_from_python_and_only_during_the_call(write):
    def native():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def tokenizer(text):
        if threading.get_ident() not in seen:
            seen[threading.get_ident()] = native()
        return text.split()

    files = [write(f"corpus/{number}.txt", "\n".join(TEXTS)) for number in range(6)]
    before, seen = native(), {}
    tealeaves.coherence(TOPICS, files[0].parent, tokenizer=tokenizer, threads=1)
    assert len(seen.keys() - {threading.get_ident()}) == 1
    assert set().union(*seen.values()) == {1}
    assert native() >= before
