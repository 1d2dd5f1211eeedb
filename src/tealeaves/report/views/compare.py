"""The verdict on a candidate, its evidence, and what to do next."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from tealeaves.evals.compare import CompareResult
from tealeaves.messages import listed, plural
from tealeaves.report.blocks import Block, Column, Heading, Paragraph, Table, Verdict
from tealeaves.report.numbers import Precision, confidence, counts, p_clause, p_value
from tealeaves.stats.power import POWER


def summary(result: CompareResult) -> Iterator[Block]:
    row = result.overall
    number = Precision.for_noise([row["se"]])
    yield Verdict(_verdict(result) + _gate(result))
    if row["difference"] is not None:
        yield Paragraph(_citation(result, number))
    if result.suite_pairs is not None:
        yield Heading(f"By eval, with p adjusted for {result.pairs.height} tests")
        yield _by_eval(result, number)
    if row["se"] and row["se_unpaired"]:
        yield Paragraph(_savings(row, number))
    if result.moved.height:
        moves = f"{row['rose']:,} rose and {row['fell']:,} fell"
        yield Heading(f"Questions that moved most ({moves})")
        yield _moved(result.moved, several=result.suite_pairs is not None)
    if result.averaging is not None:
        yield Heading("Ways of averaging (choose one before looking: p is not adjusted)")
        yield _averaging(result.averaging, number)
    yield Paragraph(f"Next: {_next(result, number)}")


def _verdict(result: CompareResult) -> str:
    row, margin = result.overall, result.margin
    a, b = row["a"], row["b"]
    where = f"on {row['eval']}" if "eval" in row else f"over {result.pairs.height} evals"
    match result.verdict:
        case "equivalent":
            text = f"{a} is equivalent to {b} {where}, within {margin:g}."
        case "not resolved":
            text = f"The difference between {a} and {b} {where} is not resolved."
            if row["not_worse"]:
                text += f" {a} is not worse by more than {margin:g}."
        case verdict:
            slight = f", by less than the margin of {margin:g}" if row["within_margin"] else ""
            text = f"{a} is {verdict} than {b} {where}{slight}."
    if result.verdict != "worse" and len(worse := result.pairs.filter(verdict="worse")["eval"]):
        text += f" It is worse on {listed(worse, 3)}."
    return text


def _gate(result: CompareResult) -> str:
    if result.gate is None:
        return ""
    return f" Requirement '{result.gate['require'][0]}': {'met' if result.passed else 'NOT met'}."


def _citation(result: CompareResult, number: Precision) -> str:
    row = result.overall
    samples = dict.fromkeys(counts([row["candidate_samples"], row["baseline_samples"]]))
    facts = [
        f"{plural(row['questions'], 'paired question')}, {' and '.join(samples)} "
        f"sample{'' if [*samples] == ['1'] else 's'} each"
    ]
    if row["p"] is not None:
        facts.insert(0, p_clause(row["p"]))
    if row["ci_low"] is not None:
        interval = number.interval(row["ci_low"], row["ci_high"], signed=True)
        facts.insert(0, f"{confidence(result.criteria.alpha)} interval {interval}")
    facts += [result.criteria.average] * (result.criteria.average != "mean")
    facts += ["lower is better"] * result.criteria.lower_is_better
    return (
        f"{row['a']} (candidate) {number(row['candidate_mean'])} against {row['b']} (baseline) "
        f"{number(row['baseline_mean'])}: {number(row['difference'], signed=True)} "
        f"({'; '.join(facts)})."
    )


def _by_eval(result: CompareResult, number: Precision) -> Table:
    pairs = result.pairs
    bounds = zip(pairs["ci_low"], pairs["ci_high"], strict=True)
    return Table(
        [
            Column("eval", pairs["eval"].to_list(), numeric=False),
            *_means(pairs, number),
            Column(
                f"{confidence(result.criteria.alpha)} interval",
                [number.interval(low, high, signed=True) for low, high in bounds],
            ),
            Column("p", list(map(p_value, pairs["p_adjusted"]))),
            Column("verdict", pairs["verdict"].to_list(), numeric=False),
        ],
        20,
    )


def _means(pairs: pl.DataFrame, number: Precision, suffix: str = "_mean") -> list[Column]:
    return [
        *(Column(role, number.each(pairs[role + suffix])) for role in ("baseline", "candidate")),
        Column("difference", number.each(pairs["difference"], signed=True)),
    ]


def _savings(row: dict[str, Any], number: Precision) -> str:
    def step(before: float, after: float) -> str:
        return f"from {number(before)} to {number(after)} ({after / before - 1:+z.0%})"

    text = f"Pairing took the standard error {step(row['se_unpaired'], row['se_total'])}."
    if row.get("se_run"):
        return f"{text} Averaging, with the noise of training runs added, left {number(row['se'])}."
    if max(row["candidate_samples"], row["baseline_samples"]) == 1:
        return f"{text} With one sample per question, there was nothing to average."
    if row["se"] < row["se_total"]:
        return f"{text} Averaging samples took it {step(row['se_total'], row['se'])}."
    return text + " Averaging samples saved nothing." * (row["se_prediction"] is not None)


def _moved(moved: pl.DataFrame, *, several: bool) -> Table:
    names = ["eval", "question"] if several else ["question"]
    number = Precision.for_noise(moved["difference"].head(5).abs() / 2)
    labels = [Column(name, moved[name].to_list(), numeric=False) for name in names]
    return Table([*labels, *_means(moved, number, "")], 5)


def _averaging(ways: pl.DataFrame, number: Precision) -> Table:
    names = ["eval", "average"] if ways["eval"].n_unique() > 1 else ["average"]
    return Table(
        [
            *(Column(name, ways[name].to_list(), numeric=False) for name in names),
            *_means(ways, number),
            Column("error", number.each(ways["se"])),
            Column("p", list(map(p_value, ways["p"]))),
        ]
    )


def _next(result: CompareResult, number: Precision) -> str:
    row, step = result.overall, result.next_steps.row(0, named=True)
    if row["se"] is None:
        lack = "questions" if (result.pairs["questions"] < 2).any() else "clusters"
        return f"the models share too few {lack} to estimate an error. Run both on the same ones."
    if result.gate is not None and result.gate["incomplete"][0]:
        return "run the candidate on all that the baseline ran, or cut the baseline to match."
    if result.verdict == "equivalent":
        return "choose on other grounds, such as cost or speed."
    if result.verdict != "not resolved":
        return "this needs no more data. Read the questions that moved, to see what changed."
    if step["detectable"] is None and not row["se"]:
        return "the models differ alike on every question, so add questions or check the inputs."
    size = "no difference"
    if step["detectable"] is not None:
        size = f"a difference of {number(step['detectable'])}"
    text = f"this design detects {size} ({POWER:.0%} power)."
    if step["questions"] is not None and step["questions"] > row["questions"]:
        text += (
            f" To detect {number(step['difference'])}, use {plural(step['questions'], 'question')}"
        )
        if step["samples"] is not None:
            text += f", or {plural(step['samples'], 'sample')} of each of these."
        else:
            text += "." if row["se_prediction"] is None else "; more samples alone cannot do it."
    elif step["questions"] is None and row.get("se_run"):
        text += " To detect much less, add training runs."
    return text + " To show that the difference is too small to matter, give --margin." * (
        result.margin is None
    )
