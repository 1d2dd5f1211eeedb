"""What was indexed."""

from collections.abc import Iterator

from tealeaves.corpus.indexing import IndexResult
from tealeaves.messages import option, plural
from tealeaves.report.blocks import Block, Paragraph, Verdict
from tealeaves.report.presenter import Presenter


class IndexPresenter(Presenter[IndexResult]):
    def verdicts(self) -> Iterator[Verdict]:
        row = self.result.index.row(0, named=True)
        size = f"{plural(row['tokens'], 'token')}, {plural(row['words'], 'distinct word')}"
        text = f"Indexed {plural(row['documents'], 'document')} in {row['path']}"
        yield Verdict(f"{text}: {size}, {row['bytes'] / 1e6:,.1f} MB.", "done")

    def summary(self) -> Iterator[Block]:
        yield from self.verdicts()
        name = self.result.index["tokenizer"][0]
        yield Paragraph(
            f"Give that folder as {option('corpus')} to score topics without reading the text "
            f"again. It always uses the tokenizer that it was built with: {name}."
        )
