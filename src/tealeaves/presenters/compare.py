"""The verdict on a candidate, its evidence, and what to do next."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from tealeaves.evals.compare import CompareResult
from tealeaves.evals.details import Details
from tealeaves.messages import option, plural
from tealeaves.presenters import eval_figures, eval_pages, stopping, subjects
from tealeaves.presenters.advice import blanks_decide, next_step
from tealeaves.presenters.columns import (
    Row,
    gap_column,
    in_words,
    interval_column,
    is_unnamed,
    score_name,
)
from tealeaves.presenters.gate import against_floor, all_gates_verdict, gate_verdict
from tealeaves.presenters.judge import against_people, bias_figure, correction_method, judges_own
from tealeaves.presenters.pairs import MANY_GAPS, PLAINLY, TOO_CLOSE, gap_chart, verdict_column
from tealeaves.presenters.paper.evals import of_compare
from tealeaves.presenters.ranking import MOST_MODELS, thinned
from tealeaves.presenters.slices import slice_gaps
from tealeaves.report import charts, theme
from tealeaves.report.blocks import Block, Column, Heading, More, Paragraph, Part, Table, Verdict
from tealeaves.report.charts import quantity
from tealeaves.report.figure import Figure
from tealeaves.report.numbers import Precision, confidence, counts, p_value
from tealeaves.report.paper import PaperTable
from tealeaves.report.presenter import Presenter

_BINS = 20


class ComparePresenter(Presenter[CompareResult]):
    def __init__(self, result: CompareResult) -> None:
        super().__init__(result)
        self.row, self.criteria = result.overall, result.criteria
        self.margin: float | None = result.options["margin"]
        self.overall = result.overall_pairs
        self.unit = eval_pages.unit_of(*result.details.values())
        self.number = Precision.for_noise(self.overall["se"], self.unit)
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
        yield from stopping.narrowing(result, self.unit)
        yield from bias_figure(result.judge, self.criteria.alpha, self.unit)
        if result.slices is not None:
            yield slice_gaps(result.slices, result.options["by"], self.criteria.alpha, self.unit)
        if result.pairs.height > 1:
            return
        (details,) = result.details.values()
        # The judge's moves would show a lead that people's labels may have undone.
        if result.moved.height and result.judge is None:
            yield self._changes()
        if (
            result.verdict == "not resolved"
            and result.stop is not False
            and details.detectable is not None
            and not blanks_decide(result)
        ):
            as_run = {**self.row, "difference": result.next_steps["detectable"][0]}
            yield eval_figures.detectable(
                details.detectable, as_run, "this comparison as run", self.unit
            )

    def page(self) -> Iterator[Part]:
        blocks = list(self.summary())
        yield from (block for block in blocks if isinstance(block, Verdict | Paragraph))
        yield from self.figures()
        yield from (block for block in blocks if not isinstance(block, Verdict | Paragraph))

    def paper_table(self) -> PaperTable | None:
        return of_compare(self.result)

    def subject(self, figure: Figure) -> str:
        return subjects.of_comparison(self.result, self.result.pairs, figure)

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
        if result.options["at_least"] is not None:
            yield Paragraph(against_floor(result, self.gates[0]))
        yield Paragraph(f"Next: {next_step(result, self.number)}")
        if result.judge is not None and (judged := row.get("judge_difference")) is not None:
            gap = judges_own(result.judge, self.number).gap(judged, signed=True)
            yield Paragraph(f"Without people's labels, the judge puts the gap at {gap}.")
        yield from against_people(result.judge, self.number, self.criteria.alpha)
        for name, rows in self._parts():
            yield Heading(_by(name, rows))
            yield self._rows(rows.drop("a"))
        if result.moved.height:
            moves = f"{row['rose']:,} rose and {row['fell']:,} fell"
            by = "" if result.judge is None else ", by the judge"
            if "statistic" in result.moved:
                by += ", each scored alone"
            yield Heading(f"Questions that moved most{by} ({moves})")
            yield _moved(result.moved, result.details)
        yield from self._averaging()
        if row["se"] and row["se_unpaired"] and result.judge is None:
            yield More("the noise in this gap", [Paragraph(_savings(row, self.number))])

    def _several_candidates(self) -> Iterator[Block]:
        count = plural(self.overall.height, "candidate")
        yield Heading(f"Against {self.row['b']} (verdicts and p allow for {count})")
        rows = self.overall.drop("eval", strict=False)
        if self.result.gate is not None:
            rows = rows.with_columns(requirement=self.result.gate["passed"])
        if self.result.progress is not None:
            rows = rows.with_columns(run=stopping.advice(self.result.progress))
        yield self._rows(self._best_first(rows))
        yield from against_people(self.result.judge, self.number, self.criteria.alpha)
        for name, own in self._parts():
            heading = Heading(_by(name, own))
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
            Column("noise", self.number.each(ways["se"])),
            Column("p", list(map(p_value, ways["p"]))),
        )
        yield Heading(
            "Ways of averaging (choose beforehand: picking the best one finds false winners)"
        )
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
                warning = f"{self.row['a']} is clearly worse on {in_words(worse, 3)}."
                verdict = replace(verdict, text=f"{verdict.text} {warning}")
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
            f"{len(names):,} {PLAINLY.get(kind, kind)} ({in_words(names, 2)})"
            for kind, names in found.items()
            if len(names)
        )
        text = f"{plural(rows.height, 'candidate')} against {baseline}: {tally}."
        return Verdict(text, "by candidate", None, (rows["a"][0], baseline))

    def _verdict(self, row: Row) -> Verdict:
        a, b, margin, part = row["a"], row["b"], self.margin, row.get("eval", row.get("slice"))
        where = f" on {part}"
        if part is None:
            where = f" over {self.result.pairs.filter(a=a).height} evals"
        elif "eval" in row and is_unnamed(self.result.details):
            where = ""
        unit = self.unit
        if "eval" in row:
            details = self.result.details[row["eval"]]
            unit = eval_pages.unit_of(details)
            if margin and self.result.rescaled:
                margin *= details.tested.scale.width
        allowed = "" if margin is None else unit.gap(margin)
        match row["verdict"]:
            case "equivalent":
                text = f"{a} is equivalent to {b}{where}: they differ by less than {allowed}."
            case "not resolved" if row["se"] is None:
                text = f"There is too little data to compare {a} with {b}{where}."
            case "not resolved" if self.result.stage is not None and self.result.stage.held:
                text = f"It is too early to compare {a} with {b}{where}."
            case "not resolved":
                text = f"{a} and {b} are {TOO_CLOSE}{where}."
                if (scored := row.get("scored_verdict")) in ("better", "worse"):
                    ahead = a if scored == "better" else b
                    text += (
                        f" {ahead} leads on the scored answers, but not clearly if its blanks "
                        "were failures."
                    )
                if row["not_worse"]:
                    text += f" If {a} is worse, it is by less than {allowed}."
            case verdict:
                slight = (
                    f", but by less than the margin of {allowed}" if row["within_margin"] else ""
                )
                text = f"{a} is {PLAINLY[verdict]} than {b}{where}{slight}."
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
        facts.append(f"{plural(row['questions'], 'shared question')}, {samples} each")
        if self.criteria.average != "mean":
            facts.append(self.criteria.average)
        if row.get("statistic"):
            facts.append(score_name(self.overall))
        return (
            f"{row['a']} (candidate) scores {number.score(row['candidate_mean'])} and {row['b']} "
            f"(baseline) {number.score(row['baseline_mean'])}: a gap of "
            f"{number.gap(row['difference'], signed=True)} ({'; '.join(facts)})."
        )

    def _rows(self, pairs: pl.DataFrame) -> Table:
        headers = {"a": "model", "eval": "eval", "slice": self.result.options["by"]}
        columns = [Column.text(pairs[name], own) for name, own in headers.items() if name in pairs]
        columns.append(verdict_column(pairs))
        if "requirement" in pairs:
            columns.append(
                Column.text(pairs["requirement"].replace_strict({True: "met", False: "NOT met"}))
            )
        if "run" in pairs:
            columns.append(Column.text(pairs["run"]))
        baseline, candidate, gap = _means(pairs, self.number)
        interval = interval_column(pairs, self.number, self.criteria.alpha, signed=True)
        if "eval" in pairs and eval_pages.are_unlike(details := self.result.details):
            numbers = [
                Precision.for_noise([se], eval_pages.unit_of(details[name]))
                for name, se in pairs["eval", "se"].rows()
            ]
            baseline, candidate, gap = _own_means(pairs, numbers)
            ends = zip(numbers, pairs["ci_low"], pairs["ci_high"], strict=True)
            cells = [number.interval(low, high, signed=True) for number, low, high in ends]
            interval = Column(interval.header, cells)
        columns += [
            gap,
            interval,
            Column("p", list(map(p_value, pairs["p_adjusted"]))),
            baseline,
            candidate,
        ]
        if "slice" in pairs:
            columns.append(Column.count(pairs["questions"]))
        return Table(columns, 20)

    def _difference(self) -> Figure:
        result, row = self.result, self.row
        columns, level = (
            ("difference", "ci_low", "ci_high", "verdict"),
            confidence(self.criteria.alpha),
        )
        caption = f"{row['a']} minus {row['b']}, with its {level} interval."
        if self.overall.height > 1:
            rows = (
                self._best_first(self.overall)
                .head(MOST_MODELS)
                .select(pl.col("a").alias("model"), *columns)
            )
            shown = thinned(self.overall.height, MOST_MODELS, "models, the best")
            caption = f"Each model minus {row['b']}, with its {level} interval. {MANY_GAPS}{shown}"
        else:
            label = pl.col("a").alias("model") if is_unnamed(result.details) else pl.col("eval")
            rows = result.pairs.select(label, *columns)
            if (widths := eval_pages.widths(result)) is not None:
                rows = rows.with_columns(pl.col(columns[:3]) / widths)
                caption += " Each eval is put on a scale from 0 to 1."
            if result.suite_pairs is not None:
                overall = result.suite_pairs.select(
                    pl.lit("All evals together").alias("eval"), *columns
                )
                rows = pl.concat([overall, rows], how="vertical_relaxed")
                caption += f" {MANY_GAPS}"
        chart = gap_chart(rows, rows.columns[0], "candidate minus baseline", self.unit)
        if self.criteria.lower_is_better:
            caption += " Lower is better."
        if self.margin is not None:
            margin = self.margin * self.unit.factor
            edges = (charts.rule(x=side * margin, dashed=True) for side in (-1, 1))
            chart = charts.overlay(chart, *edges)
            caption += " Between the dashed lines, a gap is within your margin."
        chart["height"] = max(chart["height"], 56)
        return Figure("difference", "The difference", caption, chart)

    def _changes(self) -> Figure:
        """Bars weigh questions by how far they moved: by count, the losing side can look larger."""
        unit, asked = self.unit, self.row["questions"]
        rows = _binned(unit.scaled(self.result.moved, "difference")["difference"], asked)
        gained = (pl.col("change") > 0) != self.criteria.lower_is_better
        side = pl.when(gained).then(pl.lit("candidate better")).otherwise(pl.lit("baseline better"))
        rows = rows.with_columns(side=side)
        colours = {"baseline better": theme.ORANGE, "candidate better": theme.BLUE}
        x = quantity(
            "_low",
            unit.gap_title("change in a question's score"),
            {"grid": False},
            nice=False,
            padding=12,
        )
        y = quantity("effect", unit.gap_title("effect on the mean"), zero=True)
        ends = {"x": x, "x2": {"field": "_high"}, "y": y, "y2": {"datum": 0}}
        bar = {"type": "rect", "stroke": theme.PAPER}
        bars = charts.marks(rows, bar, **ends, **charts.colour(rows, "side", colours))
        number = Precision(self.number.decimals, replace(unit, factor=1))
        up, down = (
            float(rows.filter(sign * pl.col("change") > 0)["effect"].sum()) for sign in (1, -1)
        )
        caption = (
            "Each bar is how far the questions that changed by that much move the mean. Those that "
            f"rose add {number.gap(up)}, and those that fell take away {number.gap(down)}. Chance "
            "alone moves questions both ways. Questions that did not change: "
            f"{asked - self.result.moved.height:,}."
        )
        chart = charts.overlay(bars, charts.rule(x=0)) | {"height": 200}
        return Figure("changes", "How the questions moved", caption, chart)


def _binned(moves: pl.Series, questions: int) -> pl.DataFrame:
    """Every move lies within its bar, and no bar crosses zero."""
    sizes = np.unique(np.abs(moves.to_numpy()).round(9))
    step, size = sizes[-1] / _BINS, pl.col("move").abs()
    middle, half = ((size / step - 1e-6).ceil().clip(1) - 0.5) * step, step / 2
    # Scores from K samples move in steps of 1 / K, which other bins would split unevenly.
    if sizes[0] >= step and np.allclose(sizes / sizes[0], (sizes / sizes[0]).round()):
        middle, half = (size / sizes[0]).round() * sizes[0], min(sizes[0] / 2, step)
    bars = (
        moves.to_frame("move")
        .group_by(change=pl.col("move").sign() * middle)
        .agg(questions=pl.len(), effect=size.sum() / questions)
    )
    edges = {"_low": pl.col("change") - half, "_high": pl.col("change") + half}
    return bars.sort("change").with_columns(**edges)


def _by(name: str, rows: pl.DataFrame) -> str:
    return f"By {name} (verdicts and p allow for {plural(rows.height, 'comparison')})"


def _means(pairs: pl.DataFrame, number: Precision, suffix: str = "_mean") -> list[Column]:
    return [
        *(Column(role, number.scores(pairs[role + suffix])) for role in ("baseline", "candidate")),
        gap_column("gap", pairs["difference"], number),
    ]


def _own_means(rows: pl.DataFrame, numbers: list[Precision], suffix: str = "_mean") -> list[Column]:
    """The same columns, with a unit and a precision for each row."""
    scores = (
        Column(role, list(map(Precision.score, numbers, rows[role + suffix])))
        for role in ("baseline", "candidate")
    )
    gaps = zip(numbers, rows["difference"], strict=True)
    return [*scores, Column("gap", [number.gap(gap, signed=True) for number, gap in gaps])]


def _savings(row: Row, number: Precision) -> str:
    def step(before: float, after: float) -> str:
        return f"from {number(before)} to {number.gap(after)} ({after / before - 1:+z.0%})"

    text = (
        f"Chance moves this gap by about {number.gap(row['se'])} (one standard error). Comparing "
        f"question by question took that {step(row['se_unpaired'], row['se_total'])}."
    )
    parts = {
        "se_judge": "Judging each answer once accounts for",
        "se_leaning": "Judges favouring different models add",
        "se_run": "Differences between training runs add",
    }
    if more := [f"{say} {number.gap(row[key])}." for key, say in parts.items() if row.get(key)]:
        return " ".join([text, *more])
    if max(row["candidate_samples"], row["baseline_samples"]) == 1:
        return f"{text} With one sample per question, there was nothing to average."
    if row["se"] < row["se_total"]:
        return f"{text} Averaging samples took it {step(row['se_total'], row['se'])}."
    return text if row["se_prediction"] is None else f"{text} Averaging samples saved nothing."


def _moved(moved: pl.DataFrame, details: Mapping[str, Details]) -> Table:
    def precision(rows: pl.DataFrame, *evals: Details) -> Precision:
        unit = eval_pages.unit_of(*evals, corrected=False)
        return Precision.for_noise(rows["difference"].head(5).abs() / 2, unit)

    if eval_pages.are_unlike(details):
        own = {name: precision(rows, details[name]) for (name,), rows in moved.group_by("eval")}
        means = _own_means(moved, [own[name] for name in moved["eval"]], "")
    else:
        means = _means(moved, precision(moved, *details.values()), "")
    evals = [Column.text(moved["eval"])] if len(details) > 1 else []
    return Table([*evals, *eval_pages.question_columns(moved), *means], 5)
