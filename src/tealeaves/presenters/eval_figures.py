"""Figures of an eval's noise, of what it can detect, and of its questions."""

from collections.abc import Collection, Iterator

import polars as pl

from tealeaves.evals.details import Details
from tealeaves.presenters.columns import Row
from tealeaves.presenters.eval_pages import unit_of
from tealeaves.presenters.ranking import spaced, thinned
from tealeaves.report import charts, theme
from tealeaves.report.charts import CHOICE, quantity
from tealeaves.report.figure import Figure, Picker
from tealeaves.report.numbers import SHARES, Unit

_NOISES = {
    "total": theme.BLUE,
    "prediction": theme.ORANGE,
    "data": theme.GREEN,
    "judge": theme.SKY,
    "leaning": theme.YELLOW,
    "run": theme.INK,
}
CAUSES = {
    "data": "which questions were picked",
    "prediction": "models answering differently each time",
    "judge": "the judge scoring the same answer differently",
    "leaning": "judges favouring different models",
    "run": "differences between training runs",
}
_CURVES = {
    "rule": ("rule of thumb", [1, 0]),
    "solvable": ("without unsolved questions", [6, 3]),
    "independent": ("unrelated models", [2, 3]),
}
_MOST_PAIRS = 500
_MOST_CELLS = 16_000
_MOST_EVALS = 150


def _noise_parts(frame: pl.DataFrame, unit: Unit, *kept: str) -> pl.DataFrame:
    """A row for each kind of noise that is known."""
    named = frame.select(*kept, **{name: f"se_{name}" for name in _NOISES if f"se_{name}" in frame})
    rows = named.unpivot(index=kept, variable_name="noise", value_name="se").drop_nulls("se")
    return unit.scaled(rows, "se")


def overview(evals: pl.DataFrame, unit: Unit, widths: pl.Expr | None) -> Iterator[Figure]:
    rows = _noise_parts(evals.head(_MOST_EVALS), unit, "eval")
    if rows.is_empty():
        return
    if widths is not None:
        rows = rows.with_columns(pl.col("se") / widths)
    order = [name for name in _NOISES if name in rows["noise"]]
    x = quantity("se", unit.gap_title("noise between close models"), zero=True)
    kinds = {"yOffset": {"field": "noise", "sort": order}} | charts.colour(rows, "noise", _NOISES)
    bars = charts.marks(rows, {"type": "bar"}, x=x, y=charts.names("eval"), **kinds)
    caption = f"How far chance moves a gap, at one sample per question. {noise_key(order)}"
    if widths is not None:
        caption = f"{caption.strip()} Each eval is put on a scale from 0 to 1."
    if evals.height > _MOST_EVALS:
        caption += f" Shown: the first {_MOST_EVALS} evals."
    height = rows["eval"].n_unique() * (12 + 11 * len(order))
    yield Figure("overview", "Where the noise comes from", caption, bars | {"height": height})


def noise_key(kinds: Collection[str]) -> str:
    """What each of these kinds of noise is."""
    known = [f"{kind} noise from {cause}" for kind, cause in CAUSES.items() if kind in kinds]
    if not known:
        return ""
    text = "; ".join(known).replace(" noise from", " noise comes from", 1).capitalize() + "."
    if apart := [kind for kind in ("leaning", "run") if kind in kinds]:
        text += f" The total leaves out {' and '.join(apart)} noise."
    return text


def noise_by_accuracy(details: Details, most: int) -> Iterator[Figure]:
    pairs, most = details.close_pairs.sort("accuracy"), min(_MOST_PAIRS, 4 * most)
    unit = unit_of(details)
    points = _noise_parts(pairs[spaced(pairs.height, most)], unit, "a", "b", "accuracy")
    points = unit.scaled(points, "accuracy")
    if points.is_empty():
        return
    score = "score" if details.curves is None else "accuracy"
    if details.scores.statistic is not None:
        score = details.scores.statistic.title
    x = quantity("accuracy", unit.score_title(f"mean {score} of the pair"))
    y = quantity("se", unit.gap_title("noise"), zero=True)
    layers = [charts.scatter(points, x, y, by="noise", colours=_NOISES)]
    caption = (
        "Each dot is how far chance moves the gap between two close models, at one sample per "
        "question"
    )
    if details.curves is not None:
        curves = unit.scaled(details.curves, *details.curves.columns)
        if curves["solvable"].equals(curves["rule"]):
            curves = curves.drop("solvable")
        styles = dict(_CURVES[name] for name in curves.columns[1:])
        lines = curves.rename(dict(zip(curves.columns[1:], styles, strict=True)))
        lines = lines.unpivot(index="accuracy", variable_name="predicted", value_name="se")
        scale = {"domain": [*styles], "range": [*styles.values()]}
        legend = {"symbolStrokeColor": theme.MUTED, "symbolSize": 300}
        dash = {"field": "predicted", "title": None, "scale": scale, "legend": legend}
        line = {"type": "line", "color": theme.MUTED, "strokeWidth": 1.5}
        layers.append(charts.marks(lines.drop_nulls(), line, x=x, y=y, strokeDash=dash))
        caption += ". The lines predict the total from accuracy alone"
    caption += "." + thinned(pairs.height, most, "close pairs")
    yield Figure("noise", f"Noise against {score}", caption, charts.overlay(*layers))


def detectable(grid: pl.DataFrame, design: Row, label: str, unit: Unit) -> Figure:
    """`design` holds the questions and difference of the point to mark."""
    grid = unit.scaled(grid, "difference", "floor")
    rows = grid.select("questions", "samples", "difference").drop_nulls()
    ticks = grid["questions"].unique().sort().to_list()
    x = quantity("questions", type="log", nice=False, padding=14)
    x["axis"] = {"values": ticks, "format": ",d", "labelFlush": False}
    title = unit.gap_title("smallest detectable gap")
    y = quantity("difference", title, type="log", nice=False, padding=24)
    y["axis"] = {"values": _round_numbers(rows["difference"]), "format": "~g"}
    layers = [charts.curves(rows, x, y)]
    caption = (
        f"A true gap on a line is detected {grid['power'][0]:.0%} of the time, and a larger one "
        "more often."
    )
    if len(samples := rows["samples"].unique().sort().to_list()) > 1:
        scale = {"type": "log", "range": theme.SEQUENTIAL[1:], "nice": False}
        legend = {"type": "symbol", "values": samples, "columns": len(samples), "format": ",d"}
        shade = {**quantity("samples", "samples per question"), "scale": scale, "legend": legend}
        for layer in layers[0]["layer"]:
            layer["encoding"]["color"] = shade
    floor = grid.select("questions", difference="floor").unique(maintain_order=True).drop_nulls()
    if floor.height:
        line = {"type": "line", "color": theme.ORANGE, "strokeDash": [5, 4]}
        words = {"type": "text", "text": "limit", "color": theme.ORANGE, "dy": 9, "dx": -22}
        layers += [charts.marks(floor, line, x=x, y=y), charts.marks(floor[-1:], words, x=x, y=y)]
        caption += " No number of samples gets below the dashed limit."
    point = {name: design[name] for name in ("questions", "difference")}
    if None not in point.values():
        ring = {"type": "point", "size": 170, "color": theme.INK, "strokeWidth": 2, "opacity": 1}
        layers.append(
            charts.marks(unit.scaled(pl.DataFrame([point]), "difference"), ring, x=x, y=y)
        )
        caption += f" The ring is {label}."
    title = "What more questions and samples would detect"
    return Figure("detectable", title, caption, charts.overlay(*layers))


def _round_numbers(values: pl.Series) -> list[float]:
    """Ticks for a logarithmic axis. Vega leaves out those beyond its ends."""
    powers = values.filter(values > 0).log10().floor().unique()
    near = sorted({int(power) + step for power in powers for step in (-1, 0, 1)})
    return [float(f"{digit}e{power}") for power in near for digit in (1, 1.5, 2, 3, 5, 7)]


def heat_map(details: Details, ranked: pl.Series, most: int) -> Figure:
    models, questions = ranked[spaced(len(ranked), most)], len(details.scores.questions)
    columns = min(questions, 250, min(_MOST_CELLS, most * most) // len(models))
    rows = details.grid(models, columns).rename({"start": "_start", "end": "_end"})
    unit = unit_of(details, corrected=False)
    rows = unit.scaled(rows, "score")
    scores, top = rows["score"].to_numpy(), details.scores.cells.top * unit.factor
    low, high = (0, top) if details.curves is not None else (scores.min(), scores.max())
    x = quantity("_start", "questions, easiest first", domain=[0, questions], nice=False)
    shade = charts.shades("score", unit.score_title("score"), float(low), float(high))
    x["axis"] = {"grid": False, "tickMinStep": 1}
    y = charts.grid_axes("", "model", models.to_list())["y"]
    encoding = {"x": x, "x2": {"field": "_end"}, "y": y, "color": shade}
    caption = (
        "The best models are at the top. A column where weak models beat strong ones may have a "
        "wrong answer key."
    )
    if columns < questions:
        caption += f" The {questions:,} questions are averaged in {columns} columns."
    # A slight overlap closes the seams between narrow cells.
    chart = charts.marks(rows, {"type": "rect", "x2Offset": 0.7}, **encoding)
    if rows.height < columns * len(models):
        chart["view"] = {"fill": theme.GREY}
        caption += " Grey is unanswered."
    caption += thinned(len(ranked), most)
    chart["height"] = len(models) * (22 if len(models) <= 20 else 13 if len(models) <= 60 else 5)
    return Figure("questions", "Questions by model", caption, chart)


def pass_rates(details: Details, ranked: pl.Series) -> Iterator[Figure]:
    if details.pass_rates is None:
        return
    rows, picker = _by_model(details.pass_rates, ranked)
    middle = ((pl.col("low") + pl.col("high")) / 2).alias("pass rate")
    rows = rows.select(CHOICE, middle, "observed", "fitted", _low="low", _high="high")
    rows = SHARES.scaled(rows, "pass rate", "observed", "fitted", "_low", "_high")
    x = quantity("_low", "pass rate on a question (%)", {"grid": False}, nice=False)
    y = quantity("observed", "share of questions (%)", zero=True)
    bar = {"type": "rect", "color": theme.BLUE, "opacity": 0.75, "stroke": theme.PAPER}
    bars = charts.marks(rows, bar, x=x, x2={"field": "_high"}, y=y, y2={"datum": 0})
    line = {"type": "line", "color": theme.ORANGE, "point": {"color": theme.ORANGE, "size": 50}}
    fit = charts.marks(rows, line, x=x | {"field": "pass rate"}, y=y | {"field": "fitted"})
    caption = (
        "Questions in the middle pass only some of the time, so more samples help there. The line "
        "is a smooth fit (a Beta distribution)."
    )
    yield Figure("pass_rates", "Pass rates", caption, charts.overlay(bars, fit), picker)


def pass_at_k(details: Details, ranked: pl.Series, most: int) -> Iterator[Figure]:
    if details.pass_at_k is None:
        return
    rows, picker = _by_model(details.pass_at_k.filter(pl.len().over("model") > 1), ranked)
    count, unit = len(picker.options), unit_of(details)
    rows = unit.scaled(rows, "score")
    others = rows.filter(pl.col(CHOICE).is_in(spaced(count, most))).drop(CHOICE)
    x = quantity("k", "k (samples drawn)", type="log", nice=False, padding=10)
    x["axis"] = {"values": sorted(set(rows["k"])), "format": ",d", "labelFlush": False}
    y = quantity("score", unit.score_title("pass@k"))
    line = {"type": "line", "color": theme.GREY, "opacity": 0.45, "strokeWidth": 1}
    crowd = charts.marks(others, line, x=x, y=y, detail={"field": "model"})
    caption = (
        "The chance that any of k samples passes, with the other models in grey. Where lines "
        "cross, the ranking depends on k." + thinned(count, most)
    )
    chart = charts.overlay(crowd, charts.curves(rows, x, y))
    yield Figure("pass_at_k", "pass@k", caption, chart, picker)


def _by_model(rows: pl.DataFrame, ranked: pl.Series) -> tuple[pl.DataFrame, Picker]:
    names = ranked.filter(ranked.is_in(rows["model"].implode()))
    place = pl.col("model").replace_strict(names, range(len(names)))
    return rows.with_columns(place.alias(CHOICE)), Picker("Model", names.to_list())
