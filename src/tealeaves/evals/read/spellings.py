"""Names that differ only as a slip of the hand would make them."""

import polars as pl

from tealeaves.errors import InputError
from tealeaves.evals.read.labels import shown
from tealeaves.evals.read.rows import LABEL
from tealeaves.evals.read.samples import CELL

# Two names are two things if this share of the places that have either has both.
_SIDE_BY_SIDE = 0.9


def check_spellings(frame: pl.DataFrame, source: str) -> None:
    """`GPT` is not `gpt` where each has a full set of results. Otherwise it may well be."""
    known = LABEL.categories.to_series().drop_nulls().to_frame("label")
    alike = known.with_columns(key=folded(pl.col("label"))).filter(pl.col("key").is_duplicated())
    if alike.is_empty():
        return
    for role in (*CELL, "run", "judge", "metric"):
        if role in frame:
            _check(frame.filter(pl.col(role).is_in(alike["label"].implode())), role, source)


def folded(label: pl.Expr) -> pl.Expr:
    bare = label.str.normalize("NFKC").str.to_lowercase().str.strip_chars(".,;。'\" ")
    return bare.str.replace_all(r"[\s_‐-―-]+", " ")


def _check(rows: pl.DataFrame, role: str, source: str) -> None:
    # Two evals may each have their own way to write a question.
    scope = ["eval"] if role == "question" and "eval" in rows else []
    places = [other for other in CELL if other != role and other in rows]
    label = pl.col(role).cast(pl.String)
    spelled = rows.select(*places, label).unique(maintain_order=True)
    spelled = spelled.with_columns(key=folded(pl.col(role)))
    names = pl.col(role).n_unique()
    together = spelled.group_by(*places, "key", maintain_order=True).agg(names.alias("here"))
    groups = spelled.group_by(*scope, "key", maintain_order=True).agg(
        pl.col(role).unique(maintain_order=True)
    )
    shares = together.group_by(*scope, "key").agg(share=(pl.col("here") > 1).mean())
    slips = groups.join(shares, on=[*scope, "key"], nulls_equal=True, maintain_order="left").filter(
        pl.col(role).list.len() > 1, pl.col("share") < _SIDE_BY_SIDE
    )
    if len(slips):
        one, other = (shown(name) if role == "question" else name for name in slips[role][0][:2])
        raise slip(role, one, other, source)


def slip(role: str, one: str, other: str, source: str) -> InputError:
    return InputError(
        source,
        f"the {role}s {one!r} and {other!r} differ only in letter case or punctuation, and "
        f"may be one {role}",
        "Spell it one way throughout, or if they are two, give them names that differ more",
    )
