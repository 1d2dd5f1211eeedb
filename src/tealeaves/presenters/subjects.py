"""What a saved figure must say of its evals and models, once it is away from its page."""

import polars as pl

from tealeaves.messages import listed
from tealeaves.presenters.columns import is_unnamed
from tealeaves.report.figure import Figure
from tealeaves.result import Result


def of_evals(result: Result, rows: pl.DataFrame, figure: Figure) -> str:
    """A figure named EVAL/FIGURE has its eval in its title."""
    evals = rows.get_column("eval", default=pl.Series()).drop_nulls().unique(maintain_order=True)
    metric = result.options.get("metric") or []
    return facts(
        eval=[] if "/" in figure.name or is_unnamed(evals) else list(evals),
        metric=[metric] if isinstance(metric, str) else list(metric),
    )


def of_comparison(result: Result, pairs: pl.DataFrame, figure: Figure) -> str:
    candidates, baselines = (pairs[side].unique(maintain_order=True).to_list() for side in "ab")
    return f"{facts(candidate=candidates, baseline=baselines)} {of_evals(result, pairs, figure)}"


def facts(**names: list[str]) -> str:
    return " ".join(
        f"{kind.capitalize()}{'s' if len(own) > 1 else ''}: {listed(own)}."
        for kind, own in names.items()
        if own
    )
