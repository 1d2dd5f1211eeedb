"""Fit a grid of topic models, and choose among them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product, starmap
from pathlib import Path
from typing import Annotated, Any, Required, Unpack

import numpy as np
import polars as pl

from tealeaves.arrays import Floats
from tealeaves.corpus.forms import choose_forms
from tealeaves.corpus.identifiers import IdColumn, RowCounter, ids_at, read_ids, repeatable
from tealeaves.corpus.languages import ENGLISH
from tealeaves.corpus.sources import CORPUS_IN_PYTHON, STOP_WORDS, open_corpus
from tealeaves.corpus.stop_words import OF_LANGUAGE, StopWords
from tealeaves.corpus.tokenizers import choice_for
from tealeaves.errors import OptionError
from tealeaves.io.paths import PathLike, as_path
from tealeaves.io.streams import shown
from tealeaves.messages import Note, option, plural
from tealeaves.models import mixtures
from tealeaves.models.choosing import HEADLINE, choose, edge_of_grid, set_aside, with_leaders
from tealeaves.models.completion import FEWEST_DOCUMENTS, Completion
from tealeaves.models.documents import pruned, read_documents
from tealeaves.models.holding_out import Split, hold_out, with_near_copies
from tealeaves.models.multilingual import with_stop_words
from tealeaves.models.perplexity import Prior, compare_fits, ctm_note, signature, with_about
from tealeaves.models.saved import load
from tealeaves.models.sweep import Method, Sweep, check_folder
from tealeaves.options import REQUIRED, Input, Option, Seed, as_list, only, takes_options
from tealeaves.result import Result
from tealeaves.signature import Signature
from tealeaves.topics.coherence import CoherenceResult, OneTop, ScoringOptions, coherence
from tealeaves.topics.lists import Fit
from tealeaves.topics.measures.table import choose_measures

MAX_TOPICS = 2000
MAX_FITS = 1000
MAX_TOPICS_IN_ALL = 100_000

_training, _choosing = partial(Option, group="Training"), partial(Option, group="Choosing")
_TOPICS = Option(REQUIRED, "Numbers of topics.", least=2, most=MAX_TOPICS, several="spaced")
_OUT = Option(REQUIRED, "The folder for the models. Run again to resume, or to add more fits.")


class FitOptions(ScoringOptions, total=False):
    topics: Required[Annotated[int | Iterable[int], _TOPICS]]
    out: Required[Annotated[PathLike, _OUT]]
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
    stop_words: Annotated[StopWords, replace(STOP_WORDS, default=OF_LANGUAGE)]
    id_column: IdColumn
    show_documents: mixtures.ShowDocuments
    iterations: Annotated[
        int | None,
        _training(
            None,
            "Passes over the corpus: 100 for pLSI and 500 for the others.",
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
    keep_numbers: Annotated[bool, _training(False, "Let bare numbers, such as 2011, be words.")]
    related: Annotated[
        int,
        _training(
            10,
            "For polya-urn: how many related words rise with a word; 0 is plain LDA.",
            least=0,
            most=1000,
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


class FitResult(Result, presenter="fit:FitPresenter"):
    """What `fit` returns. A setting is a model and a number of topics, such as lda-50."""

    models: pl.DataFrame
    """A row for each fit, with the `path` of its file."""
    settings: pl.DataFrame
    """Mean `perplexity`, `coherence` (smooth_npmi), `diversity` and `stability`; `recommended`."""
    scores: pl.DataFrame
    """A row for each setting and measure."""
    pairs: pl.DataFrame
    topics: pl.DataFrame
    documents: pl.DataFrame
    """For each fit and document, held out or not: its `id`, main `topic` and that `weight`."""
    best_documents: pl.DataFrame | None
    """With `show_documents`: each topic's best, with the opening of their `text`."""
    no_recommendation: Note | None
    """Why no setting is recommended."""
    out: Path
    trained_on: int
    """How many documents."""
    held_out: int
    """Those scored for perplexity."""
    words: int

    def __fspath__(self) -> str:
        """The result stands for its folder wherever models are asked for."""
        return str(self.out)


@takes_options
def fit(
    corpus: Annotated[Any, Input("A file or folder of documents.", python=CORPUS_IN_PYTHON)],
    **options: Unpack[FitOptions],
) -> FitResult:
    """Fit each model at each number of topics, save the fits, and say which setting to use.

    Returns:
        The tables `models`, `settings`, `scores`, `pairs`, `topics` and `documents`. The result
        stands for its folder in `coherence`, `perplexity` and `study_create`.

    Raises:
        InputError: If the corpus cannot be read or has too few words, or if `out` holds other
            files or fits made in another way.

    Examples:
        >>> import tealeaves
        >>> themes = ["cat dog cow hen pig", "red blue pink grey gold", "oak elm ash fir yew"]
        >>> texts = [f"{themes[n % 3]} page{n}" for n in range(60)]
        >>> result = tealeaves.fit(texts, model="plsi", topics=[2, 3], out="models")
        >>> result.scores.filter("best", measure="perplexity")["setting"].item()
        'plsi-3'
        >>> result.no_recommendation.code
        'few-runs'
    """
    grid = _grid(as_list(options["model"]), as_list(options["topics"]), options["runs"])
    measures = [HEADLINE, "diversity", *as_list(options["measure"])]
    choose_measures(measures, options)
    out, reference, held_out = as_path(options["out"]), options["reference"], options["held_out"]
    prior, margin, alpha = options["prior"], options["margin"], options["alpha"]
    check_folder(out)

    corpus = repeatable(corpus, options["id_column"])
    source = open_corpus(corpus, options, shared=reference is not None)
    ids = read_ids(corpus, source, options, options["id_column"])
    source = source.with_language(options, needed=options["match"] not in (None, "exact"))
    forms = choose_forms(options["match"], source.language or ENGLISH)
    if reference is None:
        reference = source = source.for_several_passes()
    else:  # A slip should not wait for the fits.
        reference = open_corpus(reference, options, shared=True)
        reference.tokenizer(options["tokenizer"])
    source, stop_words = with_stop_words(source, options)
    splitter = replace(source.tokenizer(options["tokenizer"], stop_words), forms=forms)
    openings: list[str] = []
    counter = RowCounter(splitter)
    documents = with_near_copies(read_documents(source, splitter, openings, counter))
    documents = documents.by_form(forms, readable=True)
    ids = ids_at(ids, counter, source.name)
    split = hold_out(documents, held_out)
    limits = options["min_documents"], options["max_share"]
    training = pruned(
        documents.only(~split.held_out), source.name, *limits, keep_numbers=options["keep_numbers"]
    )
    if (most := max(size for _, size, _ in grid)) > len(training.vocabulary):
        cause = f"{most:,} topics is more than the vocabulary's {len(training.vocabulary):,} words"
        raise OptionError("topics", cause, f"Ask for fewer, or lower {option('min_documents')}")
    named = mixtures.Named(documents.within(training.vocabulary), ids, openings)
    completion = Completion(named.documents.only(split.held_out))
    openings = [openings[place] for place in training.positions]
    sweep = Sweep(
        out, training, openings, splitter, documents.fingerprint, split.is_regrouped, options
    )
    del documents
    planned = {sweep.path_of(header): header for header in starmap(sweep.header, grid)}
    found = sweep.finished()
    sweep.fit((planned[path] for path in planned if path not in found), options["scheduler"])

    rows = [(h.model, h.topics, h.run, shown(path), h.name) for path, h in planned.items()]
    fits = pl.DataFrame(rows, ["model", "topics", "run", "path", "setting"], orient="row")
    # The topics have already lost their stop words, and the reference keeps its own.
    own = {"tokenizer": options["tokenizer"] or choice_for(splitter.name), "stop_words": None}
    scoring = only(ScoringOptions, options) | own | {"scheduler": None}
    coherent = coherence(list(planned), reference, measure=measures, top=options["top"], **scoring)
    words = pl.Series(forms.of(training.vocabulary.to_list())) if forms else training.vocabulary
    signed = signature(completion, words, splitter, prior)
    perplexities, scores, pairs = _scores(fits, coherent, completion, signed)
    scores, topics = with_leaders(scores, pairs), _topics(coherent)
    settings, reason = choose(scores, pairs, margin, alpha)
    stable = coherent.models.filter(measure=HEADLINE).select("stability", "stable_share")
    main, best = mixtures.of_fits(map(load, planned), named, training, options["show_documents"])
    notes = [
        *source.notes,
        *_caveats(set(planned), found, completion, held_out),
        *_of_copies(split),
        *coherent.notes,
    ]
    notes += [*set_aside(settings), *edge_of_grid(settings)]
    notes += mixtures.caveats(source, named.documents)
    if prior == "flat" and "ctm" in fits["model"] and completion.tokens.size:
        notes.append(ctm_note())
    signatures = (signed,) if completion.tokens.size else ()
    return FitResult(
        models=_with_means(fits.with_columns(perplexity=perplexities), topics),
        settings=settings.hstack(stable),
        scores=scores,
        pairs=pairs,
        topics=topics,
        documents=main,
        best_documents=best,
        no_recommendation=reason,
        out=out,
        trained_on=len(training),
        held_out=len(completion.tokens),
        words=len(training.vocabulary),
        signatures=(*signatures, *coherent.signatures),
        notes=tuple(dict.fromkeys(notes)),
    )


def _grid(models: list[str], sizes: list[int], runs: int) -> list[tuple[str, int, int]]:
    grid = list(product(dict.fromkeys(models), sorted(set(sizes)), range(1, runs + 1)))
    if len(grid) > MAX_FITS or sum(size for _, size, _ in grid) > MAX_TOPICS_IN_ALL:
        cause = (
            f"this is over the limit of {MAX_FITS:,} fits or {MAX_TOPICS_IN_ALL:,} topics in all"
        )
        raise OptionError("topics", cause, "Ask for fewer numbers of topics, models or runs")
    return grid


def _scores(
    fits: pl.DataFrame, coherent: CoherenceResult, completion: Completion, signed: Signature
) -> tuple[pl.Series, pl.DataFrame, pl.DataFrame]:
    """Each fit's perplexity; and the tables of scores and pairs, of perplexity and coherence."""
    errors = ("se", "ci_low", "ci_high", "se_corpus", "se_run")
    scores = coherent.models.select("model", "measure", "runs", "score", *errors, "signature")
    pairs = with_about(coherent.pairs.drop("top"), scores)
    perplexities = np.full(len(fits), np.nan)
    if completion.tokens.size:
        losses: dict[Fit, Floats] = {}
        for setting, run, path in fits.select("setting", "run", "path").rows():
            model = load(path)
            own = model.prior if signed.fields["prior"] == "own" else None
            losses[setting, str(run)] = completion.losses(model.topic_words, own)
        perplexities, models, more = compare_fits(losses, completion, coherent.options["alpha"])
        models = models.with_columns(measure=pl.lit("perplexity"), signature=pl.lit(str(signed)))
        scores = pl.concat([models.select(scores.columns), scores])
        pairs = pl.concat([more, pairs], how="diagonal_relaxed")
    settings = fits.select("setting", "model", "topics").unique(maintain_order=True)
    scores = settings.join(scores, left_on="setting", right_on="model", maintain_order="right")
    return pl.Series(perplexities, nan_to_null=True), scores, pairs


def _topics(coherent: CoherenceResult) -> pl.DataFrame:
    topics = coherent.diagnosis.join(
        coherent.stability, ["model", "run", "topic"], "left", maintain_order="left"
    )
    return topics.select(
        pl.col("model").alias("setting"),
        pl.col("run", "topic").cast(pl.Int64),
        coherent.topics.filter(measure=HEADLINE)["score"].alias("coherence"),
        coherent.topics.filter(measure="diversity")["score"].alias("diversity"),
        "stability",
        "kind",
        "words",
    )


def _with_means(fits: pl.DataFrame, topics: pl.DataFrame) -> pl.DataFrame:
    # A topic that could not be scored counts in its setting's mean, but has no figure of its own.
    known = (pl.when(~pl.col(n).has_nulls()).then(pl.mean(n)) for n in ("coherence", "diversity"))
    means = topics.group_by("setting", "run").agg(known)
    return fits.join(means, ["setting", "run"], maintain_order="left")


def _of_copies(split: Split) -> Iterator[Note]:
    if split.parts_copies:
        yield Note(
            "near-copies-held-out",
            "Perplexity looks better than it would on new text, most of all with many topics: "
            "nearly all documents are near-copies of a few, so held-out ones have copies in "
            "training.",
        )


def _caveats(
    planned: set[Path], found: set[Path], completion: Completion, held_out: float
) -> Iterator[Note]:
    if kept := planned & found:
        text = f"Kept from an earlier run: {len(kept):,} of {plural(len(planned), 'fit')}."
        yield Note("resumed", text)
    if others := found - planned:
        text = f"Also in the folder, but not asked for this time: {plural(len(others), 'fit')}."
        yield Note("other-fits", text)
    if not held_out:
        yield Note("no-perplexity", f"No perplexity: {option('held_out')} is 0.")
    elif not completion.tokens.size:
        text = "No perplexity: no held-out document has two words that the models know."
        yield Note("no-perplexity", text)
    elif not completion.has_error_bars:
        yield Note(
            "few-held-out",
            f"Perplexity has no error bar: that needs {FEWEST_DOCUMENTS} different held-out "
            f"documents. Raise {option('held_out')}, or give a larger corpus.",
        )
