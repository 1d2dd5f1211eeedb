"""Every measure, as one row each; how they are listed, chosen and signed."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from math import inf
from typing import Annotated, Literal, TypedDict

import numpy as np
import polars as pl

from tealeaves.arrays import Floats
from tealeaves.corpus.tokenizers import Tokenizer
from tealeaves.corpus.windows import DOCUMENT, Window
from tealeaves.errors import OptionError
from tealeaves.options import Option, as_list, completed
from tealeaves.result import Result, table
from tealeaves.signature import Signature, fingerprint
from tealeaves.topics.evidence import Counts, Evidence
from tealeaves.topics.measures import associations as of
from tealeaves.topics.measures.base import Association, Composed, Diversity, Measure, ranked_pairs
from tealeaves.topics.measures.blend import Blend
from tealeaves.topics.measures.embeddings import Embeddings
from tealeaves.topics.measures.intrusion import Intrusion
from tealeaves.topics.measures.reduced_space import ReducedSpace, ReducedSpaceScorer
from tealeaves.topics.measures.similarity import FunctionSpace, MeasureChoice, Similarity
from tealeaves.topics.measures.vectors import SIMILARITIES, of_rows
from tealeaves.topics.measures.wordnet import WordNet

HEADLINE_WINDOW = Window(50)
MAIN_MEASURES = ("smooth_npmi", "npmi", "uci", "umass", "c_v")


# Goes up whenever a release changes any measure's value.
_DEFINITIONS = 2
_GENSIM_NAMES = {"c_npmi": "npmi", "c_uci": "uci", "u_mass": "umass"}
_EPSILON = {"epsilon": of.EPSILON}
_SPACES = {"tws": "Topic Word Space", "rss": "Reduced Semantic Space"}
# A thousand topics of a hundred words.
_MOST_TRIPLES = 10**9
_tuning = partial(Option, group="Tuning the measures")


class MeasureOptions(TypedDict, total=False):
    """What changes a measure's definition, and so goes into its signature."""

    aggregate: Annotated[
        Literal["mean", "median"], _tuning("mean", "How to sum up a topic's pairs.")
    ]
    window: Annotated[
        int | None,
        _tuning(None, "Replaces each measure's own sliding window.", least=2, most=1_000_000),
    ]
    gamma: Annotated[
        float,
        _tuning(2.0, "The power of the weights in the tws and rss measures.", above=0, most=100),
    ]
    delta: Annotated[
        float,
        _tuning(
            3.0, "Divides the number of features that the rss measures keep.", above=0, most=100
        ),
    ]
    embeddings: Annotated[
        str | None,
        _tuning(None, "A word2vec or GloVe file, or a sentence-embedding model's name or folder."),
    ]
    wordnet: Annotated[str | None, _tuning(None, "The folder of a WordNet database.")]


def _sliding(options: MeasureOptions, usual: int, *, padded: bool = False) -> Window:
    return Window(options["window"] or usual, padded)


def measure_table(options: MeasureOptions) -> dict[str, Measure]:
    rows = (*_window_measures(options), *_context_measures(options), *_others(options))
    return {row.name: row for row in rows}


def _window_measures(options: MeasureOptions) -> Iterator[Measure]:
    def pairs(window: Window, association: Association, **constants: object) -> Composed:
        return Composed(window, association, ranked_pairs, options["aggregate"], constants)

    sliding = partial(_sliding, options)
    wide, lau = sliding(HEADLINE_WINDOW.size), sliding(20, padded=True)
    smooth = pairs(wide, of.smooth_npmi, smoothing="meeting")
    c_v = Composed(
        sliding(110), of.npmi, partial(of_rows, "centroid"), options["aggregate"], _EPSILON
    )
    summed = "sum" if options["aggregate"] == "mean" else options["aggregate"]
    add_one = {"smoothing": "add-one"}
    mimno = Composed(DOCUMENT, of.add_one_log_conditional, ranked_pairs, summed, add_one)
    rows = [
        ("smooth_npmi", "NPMI, smoothed for small corpora", "tealeaves", "-1 to 1", smooth),
        ("npmi", "Normalised PMI", "Röder 2015", "-1 to 1",
         pairs(sliding(10), of.npmi, **_EPSILON)),
        ("uci", "PMI", "Newman 2010", "any",
         pairs(sliding(10), of.pmi, **_EPSILON)),
        ("umass", "Log conditional probability, by document", "Mimno 2011", "-27.6 to 0",
         pairs(DOCUMENT, of.log_conditional, **_EPSILON)),
        ("c_v", "Cosine of NPMI vectors with their sum", "Röder 2015", "-1 to 1", c_v),
        ("mimno", "UMass as first printed: add one, sum", "Mimno 2011", "mostly below 0", mimno),
        ("c_p", "Fitelson's confirmation", "Röder 2015", "-1 to 1",
         pairs(sliding(70), of.fitelson)),
        ("lau_pmi", "PMI in base 10; unseen pairs are 0", "Lau 2014", "any",
         pairs(lau, of.lau_pmi)),
        ("lau_npmi", "NPMI; unseen pairs are 0", "Lau 2014", "-1 to 1",
         pairs(lau, of.seen_npmi)),
        ("lau_lcp", "Log conditional probability in base 10", "Lau 2014", "up to 0",
         pairs(lau, of.lau_log_conditional)),
    ]  # fmt: skip
    return (Measure(*row) for row in rows)


def _context_measures(options: MeasureOptions) -> Iterator[Measure]:
    def topic_space(weight: Association, counts: Counts) -> Floats:
        # Negative weights are dropped: an even power would turn repulsion into attraction.
        weights: Floats = np.maximum(weight(counts), 0) ** options["gamma"]
        return weights

    for weighting, weight in (("pmi", of.seen_pmi), ("npmi", of.seen_npmi)):
        reduced = ReducedSpace(weighting == "npmi", options["gamma"], options["delta"])
        for similarity, (kind, _) in SIMILARITIES.items():
            association, gamma = partial(topic_space, weight), {"gamma": options["gamma"]}
            pairing, most = partial(of_rows, similarity), _MOST_TRIPLES if kind == "minima" else inf
            in_topic = Composed("context", association, pairing, options["aggregate"], gamma, most)
            in_reduced = ReducedSpaceScorer(reduced, similarity, options["aggregate"])
            for space, scorer in (("tws", in_topic), ("rss", in_reduced)):
                name = f"{space}_{weighting}_{similarity}"
                description = f"{_SPACES[space]}: {weighting.upper()}, {similarity}"
                yield Measure(name, description, "Aletras 2013", "0 to 1", scorer)


def _others(options: MeasureOptions) -> Iterator[Measure]:
    embeddings, aggregate = Embeddings(options["embeddings"]), options["aggregate"]
    yield Measure("embedding", "Cosine of word embeddings", "Fang 2016", "-1 to 1",
                  Similarity(embeddings, aggregate))  # fmt: skip
    yield Measure("wordnet", "Wu-Palmer similarity in WordNet", "Newman 2010", "0 to 1",
                  Similarity(WordNet(options["wordnet"]), aggregate))  # fmt: skip
    yield Measure("blend", "Estimated human rating (English)", "tealeaves", "1 to 3",
                  Blend(HEADLINE_WINDOW, embeddings))  # fmt: skip
    yield Measure("intrusion", "Share of planted intruders found", "Lau 2014", "0 to 1",
                  Intrusion(_sliding(options, 20, padded=True)), of_one_topic=False)  # fmt: skip
    yield Measure("diversity", "Share of top words that are unique", "Dieng 2020", "0 to 1",
                  Diversity(), of_one_topic=False)  # fmt: skip


class MeasuresResult(Result, presenter="measures:MeasuresPresenter"):
    """The coherence measures.

    Attributes:
        measures: Each one's description, source, range, direction and default settings.
    """

    measures: pl.DataFrame


def measures() -> MeasuresResult:
    """List the coherence measures, with their source, range and direction.

    Returns:
        The table `measures`.

    Examples:
        >>> import tealeaves
        >>> tealeaves.measures().measures.filter(measure="npmi")["settings"].item()
        'window:10|epsilon:1e-12|aggregate:mean'
    """
    rows = measure_table(completed(MeasureOptions, {})).values()
    return MeasuresResult(
        measures=table(
            measure=[row.name for row in rows],
            description=[row.description for row in rows],
            source=[row.source for row in rows],
            range=[row.range for row in rows],
            direction=["higher is better"] * len(rows),
            settings=[str(Signature("", row.scorer.fields)) for row in rows],
        )
    )


def choose_measures(
    asked: MeasureChoice | Iterable[MeasureChoice] | None, options: MeasureOptions
) -> list[Measure]:
    known = measure_table(options)
    chosen: dict[str, Measure] = {}
    for choice in as_list(asked) or MAIN_MEASURES:
        if isinstance(choice, str):
            if (name := _GENSIM_NAMES.get(choice.lower(), choice.lower())) not in known:
                cause = f"{choice!r} is not known"
                raise OptionError("measure", cause, "`tealeaves measures` lists them")
            chosen[name] = known[name]
        else:
            name = getattr(choice, "__name__", "similarity").strip("<>")
            while name in known or name in chosen:
                name += "'"
            scorer = Similarity(FunctionSpace(name, choice), options["aggregate"])
            chosen[name] = Measure(name, "The user's similarity", "user", "any", scorer)
    return list(chosen.values())


def signature(
    measure: Measure,
    tops: Sequence[int],
    tokenizer: Tokenizer,
    evidence: Evidence | None,
    *,
    split_phrases: bool = False,
) -> Signature:
    """Scores are comparable only if this is equal. `evidence` is None if no corpus was used."""
    fields = {
        "top": ",".join(map(str, tops)),
        "phrases": "split" if split_phrases else None,
        "tokenizer": tokenizer.name,
        "stop": fingerprint(tokenizer.stop_words) if tokenizer.stop_words else None,
        "match": tokenizer.forms.name if tokenizer.forms else None,
        "snapshot": evidence.snapshot if evidence else None,
        "corpus": evidence.fingerprint if evidence else None,
        "v": _DEFINITIONS,
    }
    return Signature(measure.name, {**measure.scorer.fields, **fields})
