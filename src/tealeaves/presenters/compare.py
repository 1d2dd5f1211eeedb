"""The verdict on a candidate, its evidence, and what to do next."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from tealeaves.evals.compare import CompareResult
from tealeaves.evals.details import Details
from tealeaves.messages import listed, option, plural
from tealeaves.presenters import eval_figures, eval_pages, stopping
from tealeaves.presenters.advice import next_step
from tealeaves.presenters.columns import Row, interval_column, score_name
from tealeaves.presenters.gate import against_floor, all_gates_verdict, gate_verdict
from tealeaves.presenters.judge import against_people, bias_figure, correction_method
from tealeaves.presenters.pairs import gap_chart
from tealeaves.presenters.ranking import MOST_MODELS, thinned
from tealeaves.presenters.slices import slice_gaps
from tealeaves.report import charts, theme
from tealeaves.report.blocks import Block, Column, Heading, More, Paragraph, Part, Table, Verdict
from tealeaves.report.charts import quantity
from tealeaves.report.figure import Figure
from tealeaves.report.numbers import Precision, confidence, counts, p_value
from tealeaves.report.presenter import Presenter


class ComparePresenter(Presenter[CompareResult]):
    def __init__(self, result: CompareResult) -> None:
        super().__init__(result)
        self.row, self.criteria = result.overall, result.criteria
        self.margin: float | None = result.options["margin"]
        self.overall = result.overall_pairs
        self.number = Precision.for_noise(self.overall["se"])
        self.is_suite = result.suite_pairs is not None
        self.gates = [] if result.gate is None else result.gate.rows(named=True)

    def verdicts(self) -> Iterator[Verdict]:
        result = self.result
        yield from self._headline()
        if self.overall.height > 1:
            yield from map(self._verdict, self.overall.rows(named=True))
            yield from (gate_verdict(result, row) for row in self.gates)
        for _, rows in self._parts():
            yield from map(self._verdict, rows.rows(named=True))

    def summary(self) -> Iterator[Block]:
        headline = list(self._headline())
        yield replace(headline[0], text=" ".join(verdict.text for verdict in headline))
        if self.overall.height > 1:
            yield from self._several_candidates()
        elif self.overall.height:
            yield from self._one_candidate()

    def figures(self) -> Iterator[Figure]:
        result = self.result
        if not self.overall["difference"].count():
            return
        if result.stage is None or not result.stage.held:
            yield self._difference()
        yield from stopping.narrowing(result)
        yield from bias_figure(result.judge, self.criteria.alpha)
        if result.slices is not None:
            yield slice_gaps(result.slices, result.options["by"], self.criteria.alpha)
        if result.pairs.height > 1:
            return
        (details,) = result.details.values()
        # The judge's moves would show a lead that people's labels may have undone.
        if result.moved.height and result.judge is None:
            yield self._changes(details)
        if (
            result.verdict == "not resolved"
            and result.stop is not False
            and details.detectable is not None
        ):
            as_run = {**self.row, "difference": result.next_steps["detectable"][0]}
            yield eval_figures.detectable(details.detectable, as_run, "this comparison as run")

    def page(self) -> Iterator[Part]:
        blocks = list(self.summary())
        yield from (block for block in blocks if isinstance(block, Verdict | Paragraph))
        yield from self.figures()
        yield from (block for block in blocks if not isinstance(block, Verdict | Paragraph))

    def method(self) -> Iterator[Paragraph]:
        yield from eval_pages.paired_method(self.criteria, self.result.details)
        yield from correction_method(self.result.judge)
        if self.result.progress is not None:
            yield stopping.METHOD

    def _parts(self) -> Iterator[tuple[str, pl.DataFrame]]:
        """The tables that divide the overall answer, each with what divides it."""
        if self.is_suite:
            yield "eval", self.result.pairs
        if self.result.slices is not None:
            yield self.result.options["by"], self.result.slices

    def _one_candidate(self) -> Iterator[Block]:
        result, row = self.result, self.row
        if row["difference"] is not None:
            yield Paragraph(self._citation())
        if (judged := row.get("judge_difference")) is not None:
            yield Paragraph(
                f"The judge alone puts the difference at {self.number(judged, signed=True)}."
            )
        yield from against_people(result.judge, self.number, self.criteria.alpha)
        if result.options["at_least"] is not None:
            yield Paragraph(against_floor(result, self.gates[0]))
        for name, rows in self._parts():
            yield Heading(f"By {name}, with p adjusted for {plural(rows.height, 'test')}")
            yield self._rows(rows.drop("a"))
        if row["se"] and row["se_unpaired"] and result.judge is None:
            yield Paragraph(_savings(row, self.number))
        if result.moved.height:
            moves = f"{row['rose']:,} rose and {row['fell']:,} fell"
            by = "" if result.judge is None else ", by the judge"
            if "statistic" in result.moved:
                by += ", each scored alone"
            yield Heading(f"Questions that moved most{by} ({moves})")
            yield _moved(result.moved if self.is_suite else result.moved.drop("eval"))
        yield from self._averaging()
        yield Paragraph(f"Next: {next_step(result, self.number)}")

    def _several_candidates(self) -> Iterator[Block]:
        count = plural(self.overall.height, "candidate")
        yield Heading(f"Against {self.row['b']}, with p adjusted for {count}")
        rows = self.overall.drop("eval", strict=False)
        if self.result.gate is not None:
            rows = rows.with_columns(requirement=self.result.gate["passed"])
        if self.result.progress is not None:
            rows = rows.with_columns(run=stopping.advice(self.result.progress))
        yield self._rows(self._best_first(rows))
        yield from against_people(self.result.judge, self.number, self.criteria.alpha)
        for name, own in self._parts():
            heading = Heading(f"By {name}, with p adjusted for {plural(own.height, 'test')}")
            yield More(f"each candidate by {name}", [heading, self._rows(own)])
        yield from self._averaging()
        yield Paragraph(
            f"Next: name one with {option('candidate')} to see the questions that moved."
        )

    def _best_first(self, rows: pl.DataFrame) -> pl.DataFrame:
        higher = not self.criteria.lower_is_better
        return rows.sort("difference", descending=higher, nulls_last=True, maintain_order=True)

    def _averaging(self) -> Iterator[Block]:
        if (ways := self.result.averaging) is None:
            return
        names = [name for name in ("a", "eval") if ways[name].n_unique() > 1]
        tests = (
            Column("error", self.number.each(ways["se"])),
            Column("p", list(map(p_value, ways["p"]))),
        )
        yield Heading("Ways of averaging (choose one before looking: p is not adjusted)")
        yield Table(
            [*map(Column.text, ways[*names, "average"]), *_means(ways, self.number), *tests]
        )

    def _headline(self) -> Iterator[Verdict]:
        result = self.result
        if self.overall.is_empty():
            text, names = against_floor(result, self.gates[0]), (self.gates[0]["candidate"],)
            verdict = Verdict(text, "one model", None, names)
        elif self.overall.height > 1:
            verdict = self._tally()
        else:
            verdict = self._verdict(self.row)
            worse = [
                name for _, rows in self._parts() for name in rows.filter(verdict="worse")[:, 0]
            ]
            if verdict.outcome != "worse" and worse:
                verdict = replace(
                    verdict, text=f"{verdict.text} It is worse on {listed(worse, 3)}."
                )
        rules = eval_pages.ground_rules(result, len(result.details))
        yield replace(verdict, text=f"{verdict.text} {rules}")
        if len(self.gates) > 1:
            yield all_gates_verdict(result, self.gates)
        elif self.gates:
            yield gate_verdict(result, self.gates[0])
        if result.progress is not None:
            yield stopping.verdict(result.progress, gated=bool(self.gates))

    def _tally(self) -> Verdict:
        rows, baseline = self._best_first(self.overall), self.row["b"]
        kinds = ("better", "worse", "equivalent", "not resolved")
        found = {kind: rows.filter(verdict=kind)["a"] for kind in kinds}
        tally = "; ".join(
            f"{len(names):,} {kind} ({listed(names, 2)})"
            for kind, names in found.items()
            if len(names)
        )
        text = f"{plural(rows.height, 'candidate')} against {baseline}: {tally}."
        return Verdict(text, "by candidate", None, (rows["a"][0], baseline))

    def _verdict(self, row: Row) -> Verdict:
        a, b, margin, part = row["a"], row["b"], self.margin, row.get("eval", row.get("slice"))
        where = (
            f"over {self.result.pairs.filter(a=a).height} evals" if part is None else f"on {part}"
        )
        if margin and "eval" in row and self.result.rescaled:
            margin *= self.result.details[row["eval"]].tested.scale.width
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
        return Verdict(text, row["verdict"], part, (a, b))

    def _citation(self) -> str:
        row, number, facts = self.row, self.number, []
        held = self.result.stage is not None and self.result.stage.held
        if row["ci_low"] is not None and not held:
            interval = number.interval(row["ci_low"], row["ci_high"], signed=True)
            facts.append(f"{confidence(self.criteria.alpha)} interval {interval}")
        if row["p"] is not None and not held:
            facts.append("p < 0.001" if row["p"] < 0.001 else f"p = {row['p']:.3f}")
        drawn = " and ".join(
            dict.fromkeys(counts([row["candidate_samples"], row["baseline_samples"]]))
        )
        samples = "1 sample" if drawn == "1" else f"{drawn} samples"
        facts.append(f"{plural(row['questions'], 'paired question')}, {samples} each")
        if self.criteria.average != "mean":
            facts.append(self.criteria.average)
        if row.get("statistic"):
            facts.append(score_name(self.overall))
        return (
            f"{row['a']} (candidate) {number(row['candidate_mean'])} against {row['b']} (baseline) "
            f"{number(row['baseline_mean'])}: {number(row['difference'], signed=True)} "
            f"({'; '.join(facts)})."
        )

    def _rows(self, pairs: pl.DataFrame) -> Table:
        headers = {"a": "model", "eval": "eval", "slice": self.result.options["by"]}
        columns = [Column.text(pairs[name], own) for name, own in headers.items() if name in pairs]
        if "slice" in pairs:
            columns.append(Column.count(pairs["questions"]))
        columns += [
            *_means(pairs, self.number),
            interval_column(pairs, self.number, self.criteria.alpha, signed=True),
            Column("p", list(map(p_value, pairs["p_adjusted"]))),
            Column.text(pairs["verdict"]),
        ]
        if "requirement" in pairs:
            columns.append(
                Column.text(pairs["requirement"].replace_strict({True: "met", False: "NOT met"}))
            )
        if "run" in pairs:
            columns.append(Column.text(pairs["run"]))
        return Table(columns, 20)

    def _difference(self) -> Figure:
        result, row = self.result, self.row
        columns, level = (
            ("difference", "ci_low", "ci_high", "verdict"),
            confidence(self.criteria.alpha),
        )
        caption = f"{row['a']} minus {row['b']}, with the paired {level} interval."
        if self.overall.height > 1:
            rows = (
                self._best_first(self.overall)
                .head(MOST_MODELS)
                .select(pl.col("a").alias("model"), *columns)
            )
            caption = (
                f"Each model minus {row['b']}, with the paired {level} interval. Colours allow for "
                "the number of "
                f"models.{thinned(self.overall.height, MOST_MODELS, 'models, the best')}"
            )
        else:
            rows = result.pairs.select("eval", *columns)
            if result.rescaled:
                widths = {
                    name: each.tested.scale.width or 1 for name, each in result.details.items()
                }
                rows = rows.with_columns(
                    pl.col(columns[:3])
                    / pl.col("eval").replace_strict(widths, return_dtype=pl.Float64)
                )
                caption += " Each eval is put on a scale from 0 to 1."
            if result.suite_pairs is not None:
                overall = result.suite_pairs.select(
                    pl.lit("All evals together").alias("eval"), *columns
                )
                rows = pl.concat([overall, rows], how="vertical_relaxed")
        chart = gap_chart(rows, rows.columns[0], "candidate minus baseline")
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
    if row.get("se_judge") is not None or row.get("se_leaning"):
        parts = {
            "se_judge": "One judgement of each answer brings",
            "se_leaning": "The judges' leanings add",
        }
        judge = " ".join(f"{say} {number(row[key])}." for key, say in parts.items() if row.get(key))
        return f"{text} {judge} As run, it is {number(row['se'])}."
    if row.get("se_run"):
        return f"{text} Averaging, with the noise of training runs added, left {number(row['se'])}."
    if max(row["candidate_samples"], row["baseline_samples"]) == 1:
        return f"{text} With one sample per question, there was nothing to average."
    if row["se"] < row["se_total"]:
        return f"{text} Averaging samples took it {step(row['se_total'], row['se'])}."
    return text if row["se_prediction"] is None else f"{text} Averaging samples saved nothing."


def _moved(moved: pl.DataFrame) -> Table:
    number = Precision.for_noise(moved["difference"].head(5).abs() / 2)
    evals = [Column.text(moved["eval"])] if "eval" in moved else []
    return Table([*evals, *eval_pages.question_columns(moved), *_means(moved, number, "")], 5)
