"""Fit a grid of topic models, and choose among them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from itertools import product, starmap
from pathlib import Path
from typing import Annotated, Any, ClassVar, Required, Unpack

import polars as pl

from tealeaves.corpus.sources import CORPUS_IN_PYTHON, STOP_WORDS, open_corpus
from tealeaves.corpus.stop_words import StopWords
from tealeaves.corpus.tokenizers import choice_for
from tealeaves.errors import OptionError, import_extra
from tealeaves.io.paths import PathLike, as_path, is_path
from tealeaves.messages import option, plural
from tealeaves.models import folder
from tealeaves.models.choosing import HEADLINE, choose, edge_of_grid, with_leaders
from tealeaves.models.completion import Completion
from tealeaves.models.documents import read_documents
from tealeaves.models.held_out import FEWEST_DOCUMENTS
from tealeaves.models.methods import FROM_TOMOTOPY, Method
from tealeaves.models.perplexity import Prior, ctm_note, signature
from tealeaves.models.preparing import choose_held_out, pruned
from tealeaves.models.scoring import tables
from tealeaves.models.sweep import Sweep
from tealeaves.options import REQUIRED, Input, Option, Seed, as_list, only, takes_options
from tealeaves.result import Result, table
from tealeaves.topics.coherence import OneTop, ScoringOptions, coherence
from tealeaves.topics.measures.choice import choose_measures

MAX_TOPICS = 2000
MAX_FITS = 1000
MAX_TOPICS_IN_ALL = 100_000

_training, _choosing = partial(Option, group="Training"), partial(Option, group="Choosing")


class FitOptions(ScoringOptions, total=False):
    topics: Required[
        Annotated[
            int | Iterable[int],
            Option(REQUIRED, "Numbers of topics.", least=2, most=MAX_TOPICS, several="spaced"),
        ]
    ]
    out: Required[
        Annotated[
            PathLike,
            Option(REQUIRED, "The folder for the models. Run again to resume or widen a sweep."),
        ]
    ]
    model: Annotated[Method | Iterable[Method], Option("lda", "What to fit.", several="spaced")]
    runs: Annotated[
        int,
        Option(1, "Fits of each setting. A recommendation needs three.", least=1, most=MAX_FITS),
    ]
    measure: Annotated[
        str | Iterable[str] | None,
        Option(None, f"Any of `tealeaves measures`, besides {HEADLINE}.", several="spaced"),
    ]
    top: OneTop
    stop_words: Annotated[StopWords, replace(STOP_WORDS, default="english")]
    iterations: Annotated[
        int | None,
        _training(
            None,
            "Passes over the corpus: 100 for pLSI, 1,000 for CTM and 500 for the others.",
            least=1,
            most=1_000_000,
        ),
    ]
    seed: Seed
    held_out: Annotated[
        float, _training(0.1, "The share of documents kept back for perplexity.", least=0, below=1)
    ]
    min_documents: Annotated[
        int, _training(5, "A word must be in this many training documents.", least=1, most=10**9)
    ]
    max_share: Annotated[
        float, _training(0.5, "A word must be in no more than this share of them.", above=0, most=1)
    ]
    related: Annotated[
        int,
        _training(
            10, "Words that a word brings along in the urn; 0 is plain LDA.", least=0, most=1000
        ),
    ]
    reference: Annotated[
        Any, _choosing(None, "The corpus for coherence, if not the fitted one.", reported=False)
    ]
    prior: Prior
    margin: Annotated[
        float,
        _choosing(
            0.02, f"How much {HEADLINE} to give up for a better perplexity.", least=0, most=2
        ),
    ]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class FitResult(Result):
    """A setting is a model and a number of topics, such as lda-50. Coherence is smooth_npmi."""

    view: ClassVar[str] = "fit"
    presenter: ClassVar[str] = "tealeaves.presenters.fit:FitPresenter"
    models: pl.DataFrame
    """A row for each fit."""
    settings: pl.DataFrame
    scores: pl.DataFrame
    """A row for each setting and measure."""
    pairs: pl.DataFrame
    topics: pl.DataFrame
    no_recommendation: str | None
    """Why no setting is recommended."""
    out: Path
    documents: int
    """Those trained on."""
    held_out: int
    words: int
    margin: float
    alpha: float

    def __fspath__(self) -> str:
        """The result stands for its folder wherever models are asked for."""
        return str(self.out)


@takes_options
def fit(
    corpus: Annotated[Any, Input("A file or folder of documents.", python=CORPUS_IN_PYTHON)],
    **options: Unpack[FitOptions],
) -> FitResult:
    """Fit each model at each number of topics, save the fits, and say which setting to use."""
    grid = _grid(as_list(options["model"]), as_list(options["topics"]), options["runs"])
    measures = [HEADLINE, "diversity", *as_list(options["measure"])]
    choose_measures(measures, options)
    out, reference, held_out = as_path(options["out"]), options["reference"], options["held_out"]
    prior, margin, alpha = options["prior"], options["margin"], options["alpha"]
    folder.check_ours(out)

    source = open_corpus(corpus, options)
    if reference is None:
        reference = source = source.for_several_passes()
    elif is_path(reference):  # A slip should not wait for the fits.
        open_corpus(reference, options).tokenizer(options["tokenizer"])
    splitter = source.tokenizer(options["tokenizer"], options["stop_words"])
    openings: list[str] = []
    whole = read_documents(source, splitter, openings)
    kept_back = choose_held_out(whole.hashes, held_out)
    training = pruned(
        whole.only(~kept_back), source.name, options["min_documents"], options["max_share"]
    )
    if (most := max(size for _, size, _ in grid)) > len(training.vocabulary):
        cause = f"{most:,} topics is more than the vocabulary's {len(training.vocabulary):,} words"
        raise OptionError("topics", cause, f"Ask for fewer, or lower {option('min_documents')}")
    completion = Completion(whole.only(kept_back).within(training.vocabulary))
    sweep = Sweep(
        out=out,
        training=training,
        openings=[openings[place] for place in training.positions],
        tokenizer=splitter.name,
        stop_words=splitter.stop_words,
        corpus=whole.fingerprint,
        settings={
            name: options[name] for name in ("seed", "held_out", "min_documents", "max_share")
        },
        iterations=options["iterations"],
        related=options["related"],
    )
    del whole
    planned = {folder.path_of(out, header): header for header in starmap(sweep.header, grid)}
    found = folder.finished(out, sweep.header)
    sweep.fit(
        [header for path, header in planned.items() if path not in found], options["scheduler"]
    )

    fits = table(
        model=[header.model for header in planned.values()],
        topics=[header.topics for header in planned.values()],
        run=[header.run for header in planned.values()],
        path=list(map(str, planned)),
        setting=[header.name for header in planned.values()],
    )
    # The topics have already lost their stop words, and the reference keeps its own.
    reading = {"tokenizer": options["tokenizer"] or choice_for(splitter.name), "stop_words": None}
    scoring = only(ScoringOptions, options) | reading | {"scheduler": None}
    coherent = coherence(list(planned), reference, measure=measures, top=options["top"], **scoring)
    signed = signature(completion, training.vocabulary, splitter, prior)
    fits, scores, pairs, topic_rows = tables(fits, coherent, completion, prior, str(signed))
    scores = with_leaders(scores, pairs, alpha)
    settings, reason = choose(scores, pairs, margin, alpha)
    notes = [*source.notes, *_caveats(set(planned), found, completion, held_out), *coherent.notes]
    notes += edge_of_grid(settings)
    if prior == "flat" and "ctm" in fits["model"] and completion.tokens.size:
        notes.append(ctm_note())
    return FitResult(
        models=fits,
        settings=settings,
        scores=scores,
        pairs=pairs,
        topics=topic_rows,
        no_recommendation=reason,
        out=out,
        documents=len(training),
        held_out=len(completion.tokens),
        words=len(training.vocabulary),
        margin=margin,
        alpha=alpha,
        signatures=(signed, *coherent.signatures)
        if completion.tokens.size
        else coherent.signatures,
        notes=tuple(dict.fromkeys(notes)),
    )


def _grid(models: list[Method], sizes: list[int], runs: int) -> list[tuple[str, int, int]]:
    if set(models) & set(FROM_TOMOTOPY) and not find_spec("tomotopy"):
        import_extra("tomotopy", "fit")
    grid: list[tuple[str, int, int]] = list(
        product(dict.fromkeys(models), sorted(set(sizes)), range(1, runs + 1))
    )
    if len(grid) > MAX_FITS or sum(size for _, size, _ in grid) > MAX_TOPICS_IN_ALL:
        cause = f"the grid is over the limit of {MAX_FITS:,} fits or {MAX_TOPICS_IN_ALL:,} topics"
        raise OptionError("topics", cause, "Try a coarser grid first")
    return grid


def _caveats(
    planned: set[Path], found: set[Path], completion: Completion, held_out: float
) -> Iterator[str]:
    if kept := planned & found:
        yield f"Kept from an earlier run: {len(kept):,} of {plural(len(planned), 'fit')}."
    if others := found - planned:
        yield f"Also in the folder, and outside this grid: {plural(len(others), 'fit')}."
    if not held_out:
        yield f"No perplexity: {option('held_out')} is 0."
    elif not completion.tokens.size:
        yield "No perplexity: no document with two words of the vocabulary was held out."
    elif len(set(completion.hashes)) < FEWEST_DOCUMENTS:
        yield (
            f"Perplexity has no error bar: that needs {FEWEST_DOCUMENTS} different held-out "
            f"documents. Raise {option('held_out')}, or give a larger corpus."
        )
