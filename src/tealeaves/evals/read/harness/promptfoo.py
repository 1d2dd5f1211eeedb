"""promptfoo: the JSON that `promptfoo eval --output` writes."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator

import msgspec

from tealeaves.evals.read.choices import Choices, NoScores
from tealeaves.evals.read.harness.log import File, Log

_ERROR = 2
_encode = msgspec.json.Encoder(order="sorted").encode


class _Provider(msgspec.Struct, gc=False):
    id: str = "provider"
    label: str | None = None


class _Test(msgspec.Struct, gc=False):
    description: str | None = None
    checks: object = msgspec.field(default=None, name="assert")


class _Result(msgspec.Struct, rename="camel", gc=False):
    provider: _Provider
    success: bool
    prompt_idx: int = 0
    score: float | None = None
    named_scores: dict[str, float | None] = {}
    vars: dict[str, object] = {}
    test_case: _Test | None = None
    failure_reason: int = 0


class _Results(msgspec.Struct):
    results: list[_Result]


def recognises(file: File) -> bool:
    if not file.has_object("results"):
        return False
    return file.has("evalId") or "results" in file.field("results", dict[str, msgspec.Raw])


def read(file: File, choices: Choices) -> Iterator[Log]:
    results = file.field("results", _Results).results
    if not results:
        raise NoScores(file.path, "it holds no results", "Run the eval again")
    offered = {"success": None, "score": None} | {
        name: None for one in results for name in one.named_scores
    }
    metric = choices.pick("metric", "promptfoo", offered, file.path)
    columns = defaultdict(list)
    for result, question in zip(results, _questions(results), strict=True):
        # A provider may be a URL, whose query can hold a key.
        provider = result.provider.label or result.provider.id.partition("?")[0]
        columns[result.prompt_idx, provider].append((question, result))
    prompts = Counter(provider for _, provider in columns)
    turn: Counter[str] = Counter()
    for (_, provider), rows in sorted(columns.items(), key=lambda item: item[0]):
        turn[provider] += 1
        scores = [_score(result, metric) for _, result in rows]
        errors = sum(result.failure_reason == _ERROR for _, result in rows)
        model = provider if prompts[provider] == 1 else f"{provider}, prompt {turn[provider]}"
        yield Log(
            run=file.path,
            files=[file.path],
            model=model,
            eval="promptfoo",
            columns={"question": [question for question, _ in rows], "score": scores},
            mishaps=Counter(
                {
                    f"of {model} raised an error (counted as failed)": errors,
                    f"of {model} had no score (left out)": scores.count(None),
                }
            ),
        )


def _score(result: _Result, metric: str) -> float | None:
    if result.failure_reason == _ERROR:
        return 0.0
    if metric == "success":
        return float(result.success)
    return result.score if metric == "score" else result.named_scores.get(metric)


def _questions(results: list[_Result]) -> list[str]:
    """A test is known by its variables, and by its checks too where those do not suffice."""
    variables = [
        _encode(
            {name: value for name, value in one.vars.items() if not name.startswith("__")}
        ).decode()
        for one in results
    ]
    checks = [zlib.crc32(_encode(one.test_case)) for one in results]
    tests = Counter(text for text, _ in set(zip(variables, checks, strict=True)))
    return [
        text if tests[text] == 1 else f"{text} {check:08x}"
        for text, check in zip(variables, checks, strict=True)
    ]
