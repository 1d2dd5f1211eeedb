"""What was indexed."""

from collections.abc import Iterator

from tealeaves.corpus.indexing import IndexResult
from tealeaves.messages import plural
from tealeaves.report.blocks import Block, Paragraph, Verdict


def summary(result: IndexResult) -> Iterator[Block]:
    row = result.index.row(0, named=True)
    yield Verdict(
        f"Indexed {plural(row['documents'], 'document')} in {row['path']}: "
        f"{plural(row['tokens'], 'token')}, {plural(row['words'], 'distinct word')}, "
        f"{row['bytes'] / 1e6:,.1f} MB."
    )
    yield Paragraph(f"Give that folder as --corpus. It keeps its tokenizer, {row['tokenizer']}.")
