"""The verdict on a candidate, its evidence, and what to do next."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from tealeaves.evals.compare import CompareResult
from tealeaves.evals.details import Details
from tealeaves.messages import listed, option, plural
from tealeaves.presenters import eval_figures, eval_pages
from tealeaves.presenters.columns import Row, interval_column
from tealeaves.presenters.pairs import gap_chart
from tealeaves.report import charts, theme
from tealeaves.report.blocks import Block, Column, Heading, Paragraph, Part, Table, Verdict
from tealeaves.report.charts import quantity
from tealeaves.report.figure import Figure
from tealeaves.report.numbers import Precision, confidence, counts, p_value
from tealeaves.report.presenter import Presenter
from tealeaves.stats.power import POWER


class ComparePresenter(Presenter[CompareResult]):
    def __init__(self, result: CompareResult) -> None:
        super().__init__(result)
        self.row, self.criteria = result.overall, result.criteria
        self.margin: float | None = result.options["margin"]
        self.number = Precision.for_noise([self.row["se"]])
        self.is_suite = result.suite_pairs is not None

    def verdicts(self) -> Iterator[Verdict]:
        yield from self._headline()
        if self.is_suite:
            yield from map(self._verdict, self.result.pairs.rows(named=True))

    def summary(self) -> Iterator[Block]:
        result, row = self.result, self.row
        headline = list(self._headline())
        yield replace(headline[0], text=" ".join(verdict.text for verdict in headline))
        if row["difference"] is not None:
            yield Paragraph(self._citation())
        if self.is_suite:
            yield Heading(f"By eval, with p adjusted for {result.pairs.height} tests")
            yield self._by_eval(result.pairs)
        if row["se"] and row["se_unpaired"]:
            yield Paragraph(_savings(row, self.number))
        if result.moved.height:
            yield Heading(
                f"Questions that moved most ({row['rose']:,} rose and {row['fell']:,} fell)"
            )
            yield _moved(result.moved if self.is_suite else result.moved.drop("eval"))
        if result.averaging is not None:
            yield Heading("Ways of averaging (choose one before looking: p is not adjusted)")
            yield _averaging(result.averaging, self.number)
        yield Paragraph(f"Next: {self._next()}")

    def figures(self) -> Iterator[Figure]:
        if self.row["difference"] is None:
            return
        yield self._difference()
        if self.is_suite:
            return
        (details,) = self.result.details.values()
        if self.result.moved.height:
            yield self._changes(details)
        if self.result.verdict == "not resolved" and details.detectable is not None:
            as_run = {**self.row, "difference": self.result.next_steps["detectable"][0]}
            yield eval_figures.detectable(details.detectable, as_run, "this comparison as run")

    def page(self) -> Iterator[Part]:
        blocks = list(self.summary())
        yield from (block for block in blocks if isinstance(block, Verdict | Paragraph))
        yield from self.figures()
        yield from (block for block in blocks if not isinstance(block, Verdict | Paragraph))

    def method(self) -> Iterator[Paragraph]:
        return eval_pages.paired_method(self.criteria)

    def _headline(self) -> Iterator[Verdict]:
        verdict, worse = self._verdict(self.row), self.result.pairs.filter(verdict="worse")["eval"]
        if verdict.outcome != "worse" and len(worse):
            verdict = replace(verdict, text=f"{verdict.text} It is worse on {listed(worse, 3)}.")
        yield verdict
        if self.result.gate is not None:
            required = f"Requirement '{self.result.gate['require'][0]}'"
            if self.result.passed:
                yield replace(verdict, text=f"{required}: met.", outcome="met")
            else:
                yield replace(verdict, text=f"{required}: NOT met.", outcome="not met")

    def _verdict(self, row: Row) -> Verdict:
        a, b, margin = row["a"], row["b"], self.margin
        where = f"on {row['eval']}" if "eval" in row else f"over {self.result.pairs.height} evals"
        match row["verdict"]:
            case "equivalent":
                text = f"{a} is equivalent to {b} {where}, within {margin:g}."
            case "not resolved":
                text = f"The difference between {a} and {b} {where} is not resolved."
                if row["not_worse"]:
                    text += f" {a} is not worse by more than {margin:g}."
            case verdict:
                slight = f", by less than the margin of {margin:g}" if row["within_margin"] else ""
                text = f"{a} is {verdict} than {b} {where}{slight}."
        return Verdict(text, row["verdict"], row.get("eval"), (a, b))

    def _citation(self) -> str:
        row, number, facts = self.row, self.number, []
        if row["ci_low"] is not None:
            interval = number.interval(row["ci_low"], row["ci_high"], signed=True)
            facts.append(f"{confidence(self.criteria.alpha)} interval {interval}")
        if row["p"] is not None:
            facts.append("p < 0.001" if row["p"] < 0.001 else f"p = {row['p']:.3f}")
        drawn = " and ".join(
            dict.fromkeys(counts([row["candidate_samples"], row["baseline_samples"]]))
        )
        samples = "1 sample" if drawn == "1" else f"{drawn} samples"
        facts.append(f"{plural(row['questions'], 'paired question')}, {samples} each")
        if self.criteria.average != "mean":
            facts.append(self.criteria.average)
        if self.criteria.lower_is_better:
            facts.append("lower is better")
        return (
            f"{row['a']} (candidate) {number(row['candidate_mean'])} against {row['b']} (baseline) "
            f"{number(row['baseline_mean'])}: {number(row['difference'], signed=True)} "
            f"({'; '.join(facts)})."
        )

    def _by_eval(self, pairs: pl.DataFrame) -> Table:
        columns = [
            Column.text(pairs["eval"]),
            *_means(pairs, self.number),
            interval_column(pairs, self.number, self.criteria.alpha, signed=True),
            Column("p", list(map(p_value, pairs["p_adjusted"]))),
            Column.text(pairs["verdict"]),
        ]
        return Table(columns, 20)

    def _next(self) -> str:
        result, row, number = self.result, self.row, self.number
        step = result.next_steps.row(0, named=True)
        if row["se"] is None:
            lack = "questions" if (result.pairs["questions"] < 2).any() else "clusters"
            return (
                f"the models share too few {lack} to estimate an error. Run both on the same ones."
            )
        if result.gate is not None and result.gate["incomplete"][0]:
            return "run the candidate on all that the baseline ran, or cut the baseline to match."
        if result.verdict == "equivalent":
            return "choose on other grounds, such as cost or speed."
        if result.verdict != "not resolved":
            return "this needs no more data. Read the questions that moved, to see what changed."
        if step["detectable"] is None and not row["se"]:
            return (
                "the models differ alike on every question, so add questions or check the inputs."
            )
        size = "no difference"
        if step["detectable"] is not None:
            size = f"a difference of {number(step['detectable'])}"
        text = f"this design detects {size} ({POWER:.0%} power)."
        if step["questions"] is not None and step["questions"] > row["questions"]:
            questions = plural(step["questions"], "question")
            text += f" To detect {number(step['difference'])}, use {questions}"
            if step["samples"] is not None:
                text += f", or {plural(step['samples'], 'sample')} of each of these."
            else:
                text += (
                    "." if row["se_prediction"] is None else "; more samples alone cannot do it."
                )
        elif step["questions"] is None and row.get("se_run"):
            text += " To detect much less, add training runs."
        if self.margin is None:
            text += f" To show that the difference is too small to matter, give {option('margin')}."
        return text

    def _difference(self) -> Figure:
        result, row = self.result, self.row
        columns = "eval", "difference", "ci_low", "ci_high", "verdict"
        rows = result.pairs.select(columns)
        if result.suite_pairs is not None:
            overall = result.suite_pairs.with_columns(eval=pl.lit("All evals together"))
            rows = pl.concat([overall.select(columns), rows], how="vertical_relaxed")
        chart = gap_chart(rows, "eval", "candidate minus baseline")
        level = confidence(self.criteria.alpha)
        caption = f"{row['a']} minus {row['b']}, with the paired {level} interval."
        if self.criteria.lower_is_better:
            caption += " Lower is better."
        if self.margin is not None:
            edges = (charts.rule(x=side * self.margin, dashed=True) for side in (-1, 1))
            chart = charts.overlay(chart, *edges)
            caption += " Between the dashed lines, a difference is too small to matter."
        chart["height"] = max(chart["height"], 56)
        return Figure("difference", "The difference", caption, chart)

    def _changes(self, details: Details) -> Figure:
        gained = (pl.col("change") > 0) != self.criteria.lower_is_better
        side = pl.when(gained).then(pl.lit("candidate better")).otherwise(pl.lit("baseline better"))
        rows = details.changes.with_columns(side=side).rename({"low": "_low", "high": "_high"})
        colours = {"baseline better": theme.ORANGE, "candidate better": theme.BLUE}
        x = quantity("_low", "change in a question's score", {"grid": False})
        y = quantity("questions", axis={"tickMinStep": 1}, zero=True)
        ends = {"x": x, "x2": {"field": "_high"}, "y": y, "y2": {"datum": 0}}
        bar = {"type": "rect", "stroke": theme.PAPER}
        bars = charts.marks(rows, bar, **ends, **charts.colour(rows, "side", colours))
        still = self.row["questions"] - self.result.moved.height
        caption = (
            "Noise moves questions both ways; a real difference makes one side heavier. "
            f"Questions that did not change: {still:,}."
        )
        chart = charts.overlay(bars, charts.rule(x=0)) | {"height": 200}
        return Figure("changes", "How the questions moved", caption, chart)


def _means(pairs: pl.DataFrame, number: Precision, suffix: str = "_mean") -> list[Column]:
    return [
        *(Column(role, number.each(pairs[role + suffix])) for role in ("baseline", "candidate")),
        Column("difference", number.each(pairs["difference"], signed=True)),
    ]


def _savings(row: Row, number: Precision) -> str:
    def step(before: float, after: float) -> str:
        return f"from {number(before)} to {number(after)} ({after / before - 1:+z.0%})"

    text = f"Pairing took the standard error {step(row['se_unpaired'], row['se_total'])}."
    if row.get("se_run"):
        return f"{text} Averaging, with the noise of training runs added, left {number(row['se'])}."
    if max(row["candidate_samples"], row["baseline_samples"]) == 1:
        return f"{text} With one sample per question, there was nothing to average."
    if row["se"] < row["se_total"]:
        return f"{text} Averaging samples took it {step(row['se_total'], row['se'])}."
    return text if row["se_prediction"] is None else f"{text} Averaging samples saved nothing."


def _moved(moved: pl.DataFrame) -> Table:
    number = Precision.for_noise(moved["difference"].head(5).abs() / 2)
    labels = [Column.text(moved[name]) for name in ("eval", "question") if name in moved]
    return Table([*labels, *_means(moved, number, "")], 5)


def _averaging(ways: pl.DataFrame, number: Precision) -> Table:
    names = ["eval", "average"] if ways["eval"].n_unique() > 1 else ["average"]
    tests = Column("error", number.each(ways["se"])), Column("p", list(map(p_value, ways["p"])))
    return Table([*map(Column.text, ways[names]), *_means(ways, number), *tests])
