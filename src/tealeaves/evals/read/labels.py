"""Short labels for identifiers that are free text, which is the user's private data."""

import hashlib
import re
from contextlib import suppress
from uuid import UUID

import polars as pl

# Such as HumanEval/0, django__django-11099, test/algebra/1.json, a UUID, 問12 or Question 3.
_IDENTIFIER = (
    r"^(?:[0-9A-Za-z_./:#+|,()\[\]-]{1,100}|\p{L}{0,4}\d[\d._-]*\p{L}{0,2}"
    r"|(?i:q|question|problem|item|task|test|test case|case|example|sample|row|no)\.? #?\d[\d.]*)$"
)
# What passes for an identifier, and is more likely a key, an address or a card's number.
_SECRET = (
    r"(?:^|[^0-9A-Za-z])(?:sk|pk|rk|hf|gh[opsu]|xox[abp]|gsk|key|token|secret)[-_][\w-]{8}"
    r"|^(?:AKIA|AIza|eyJ)|://|^(?:\d{4}-){3}\d{4}$"
)
_CREDENTIALS = re.compile(
    r"(://)([^/@\s]+)(?=@)|([?&][\w-]*(?:key|token|secret|password|sig|code)=)([^&\s]+)", re.I
)
PROSE = r"\n|(\S+\s+){8}|.{200}"
"""What makes a name more likely a prompt."""
IS_LABEL = r"^q-[0-9a-f]{8}$"


def label_of(text: str) -> str:
    """The same text gets the same label in every file and on every machine."""
    return f"q-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}"


def without_credentials(address: str) -> str:
    """Labels replace them, so that addresses which differ only there stay apart."""
    return _CREDENTIALS.sub(lambda at: (at[1] or at[3]) + label_of(at[2] or at[4]), address)


def holds_free_text(questions: pl.Series) -> bool:
    """Judged for a whole eval, since among prompts a short one is a prompt too."""
    return not questions.str.contains(_IDENTIFIER).all() or questions.str.contains(_SECRET).any()


def shown(question: str) -> str:
    """A question as a message may quote it."""
    return label_of(question) if holds_free_text(pl.Series([question])) else question


def with_bytes_as_text(table: pl.LazyFrame) -> pl.LazyFrame:
    """Parquet keeps UUIDs and hashes as bytes, and some writers keep all text so."""
    if pl.Binary() not in table.collect_schema().dtypes():
        return table

    def texts(column: pl.Series) -> pl.Series:
        distinct = column.drop_nulls().unique()
        spelled = pl.Series(list(map(_spelled, distinct)), dtype=pl.String)
        return column.replace_strict(distinct, spelled, default=None, return_dtype=pl.String)

    return table.with_columns(pl.col(pl.Binary).map_batches(texts, pl.String, is_elementwise=True))


def _spelled(raw: bytes) -> str:
    """As a CSV of the same results would have it, so that the two pair."""
    with suppress(UnicodeDecodeError):
        if "".join((text := raw.decode()).split()).isprintable():
            return text
    return str(UUID(bytes=raw)) if len(raw) == 16 else raw.hex()
