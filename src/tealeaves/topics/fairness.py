"""Withhold the verdict on a pair whose gap says nothing of which model has the better topics."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
import polars as pl

from tealeaves.arrays import Floats
from tealeaves.estimates import NOT_COMPARABLE, RESOLVED
from tealeaves.messages import for_caller, listed, option
from tealeaves.result import table
from tealeaves.stats.multiple import rank_intervals
from tealeaves.topics.as_given import AsGiven, case_remedy
from tealeaves.topics.endings import WordForms, irregular_in, more_inflected, reduced_in
from tealeaves.topics.error_bars import Models
from tealeaves.topics.measures.base import Diversity
from tealeaves.topics.repeated_text import MATTERS, REMEDY, RepeatedText
from tealeaves.topics.scoring import Scored
from tealeaves.topics.terms import Terms

ABSENT, REPEATS, REPEATED_TEXT = "absent words", "repeated topics", "repeated text"

# Shares of a score: the least that is looked into, and most of it.
_SOME, _MOST = 0.05, 2 / 3
# Sound models differ by less than this, as their topics share common words.
_COPIED = 0.25
_SHORTER = 0.8
# Even a method with no seed changes more of its topics than this when asked for one more.
_NEW = 0.1


class Flaw(NamedTuple):
    kind: str
    reason: str


@dataclass(frozen=True)
class Side:
    """What the checks know of one model, by one measure."""

    name: str
    score: float | None
    ascending: Floats
    """Its topics' scores."""
    weakest: float
    """Its score if each topic's pairs were all like its weakest."""
    size: float
    """The mean number of words in a topic that has a pair."""
    shortest: int
    """The least such number."""
    pairless: float
    """The share of topics with fewer than two words."""
    originals: float
    """Topics in a run that are no duplicates."""
    duplicates: float
    of_originals: float
    """Its mean score without the duplicates."""
    diversity: float
    own_words: float
    """Distinct words in a run."""
    of_repeats: float
    """Its mean score, with topics weighted by their share of repeated words."""
    missing_share: float
    known_pairs: float
    forgone: float
    """What it would gain if each topic's absent words did as well as its known ones."""
    miscased_share: float
    phrase_share: float
    strength: float
    """Its smoothed NPMI, which shows for any measure whether phrases are what sets it apart."""
    of_phrases: float
    """What they add to that."""
    with_repeated_text: float
    """Its smoothed NPMI again, by the words that were checked for repeated text."""
    of_repeated_text: float
    """What such text adds to that."""
    boilerplate: float
    """The share of topics of that kind."""
    of_boilerplate: float
    """What they add to its score."""
    header: Sequence[str]
    """The words of a first row that may be a header, if it is the weakest of its file."""
    without_header: float
    """What it would gain without such rows."""
    runs: list[dict[int, float]]
    """Each run's scores, by a number that topics share if they have the same words."""
    is_whole_fit: bool
    forms: WordForms | None
    stemmed: bool


def checked(
    model_rows: pl.DataFrame,
    pair_rows: pl.DataFrame,
    entry: Scored,
    terms: Terms,
    models: Models,
    given: AsGiven,
    kinds: pl.Series,
    repeated_text: RepeatedText,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The same tables: models with their `diversity`, and pairs with any `flaw` and `reason`."""
    terms = terms.top(entry.tops[-1])
    sides = list(_sides(model_rows, entry, terms, models, given, kinds, repeated_text))
    number = {side.name: place for place, side in enumerate(sides)}
    a, b = (np.array([number[name] for name in pair_rows[side]], int) for side in "ab")
    # With no error bar, the higher score is all that a reader has to go by.
    leads = pair_rows.select(RESOLVED | pl.col("p").is_null()).to_series()
    flaws = [
        next(_flaws(sides[first], sides[second], entry, is_lead), (None, None))
        for first, second, is_lead in zip(a.tolist(), b.tolist(), leads, strict=True)
    ]
    found = pl.DataFrame(flaws, {"flaw": pl.String, "reason": pl.String}, orient="row")
    verdict = pl.when(pl.col("flaw").is_null()).then("verdict").otherwise(pl.lit(NOT_COMPARABLE))
    pair_rows = pair_rows.hstack(found).with_columns(verdict)
    if model_rows["rank_low"].count():
        better, resolved = pair_rows.select(better=pl.col("verdict") == "better", resolved=RESOLVED)
        low, high = rank_intervals(len(sides), a, b, better.to_numpy(), resolved.to_numpy())
        model_rows = model_rows.with_columns(rank_low=low, rank_high=high)
    return model_rows.hstack(table(diversity=[side.diversity for side in sides])), pair_rows


def _sides(
    rows: pl.DataFrame,
    entry: Scored,
    terms: Terms,
    models: Models,
    given: AsGiven,
    kinds: pl.Series,
    repeated_text: RepeatedText,
) -> Iterator[Side]:
    values, sizes = entry.scores.values[0], terms.sizes
    duplicate, boilerplate = (kinds.eq_missing(k).to_numpy() for k in ("duplicate", "boilerplate"))
    known = entry.scores.known.sum(1)
    known_pairs = known * (known - 1) / np.maximum(sizes * (sizes - 1), 1)
    unique = Diversity().score(terms, None).values[0]
    repeated = np.where(sizes > 0, 1 - unique, 0)
    weakest = entry.scores.weakest
    if weakest is None:
        weakest = np.full(len(values), entry.scores.by_rule)
    absent_per_known = (1 - known_pairs) / np.where(known_pairs > 0, known_pairs, np.inf)
    forgone = (values - entry.scores.by_rule) * absent_per_known
    miscased, phrases = (
        flags[terms.ids].sum(1) / np.maximum(sizes, 1)
        for flags in (given.is_miscased, given.is_phrase)
    )
    each = np.array([
        weakest, unique, unique * sizes, repeated, repeated * values, known_pairs, forgone,
        miscased, phrases, *given.strength, *repeated_text,
    ])  # fmt: skip
    identity = np.unique(np.sort(terms.ids), axis=0, return_inverse=True)[1].ravel()
    forms: Sequence[WordForms | None] = given.forms or [None] * rows.height
    for row, runs, means, own_forms in zip(
        rows.rows(named=True), models.runs, models.means(each).tolist(), forms, strict=True
    ):
        least, diversity, own_words, repeats, of_repeats, pairs, gain, in_case, *more = means
        in_phrases, strength, of_single_words, with_repeated_text, of_repeated_text = more
        headed = [
            run
            for run in runs
            if given.may_be_header[run[0]] and len(run) > 1 and values[run].argmin() == 0
        ]
        own = np.concatenate(runs)
        originals, lengths = own[~duplicate[own]], sizes[own][sizes[own] > 1]
        others = values[own[~boilerplate[own]]]
        yield Side(
            name=row["model"],
            score=row["score"],
            ascending=np.sort(values[own]),
            weakest=least,
            size=lengths.mean() if len(lengths) else 0,
            shortest=lengths.min(initial=sizes.max()),
            pairless=1 - len(lengths) / len(own),
            originals=len(originals) / len(runs),
            duplicates=(len(own) - len(originals)) / len(runs),
            of_originals=values[originals].mean(),
            diversity=diversity,
            own_words=own_words * row["topics"] / row["runs"],
            of_repeats=of_repeats / repeats if repeats else 0,
            missing_share=row["missing_share"],
            known_pairs=pairs,
            forgone=gain,
            miscased_share=in_case,
            phrase_share=in_phrases,
            strength=strength,
            of_phrases=strength - of_single_words,
            with_repeated_text=with_repeated_text,
            of_repeated_text=of_repeated_text,
            boilerplate=1 - len(others) / len(own),
            of_boilerplate=values[own].mean() - others.mean() if len(others) else np.inf,
            header=terms.words[headed[0][0]] if headed else (),
            without_header=sum(values[r[1:]].mean() - values[r].mean() for r in headed) / len(runs),
            runs=[dict(zip(identity[r].tolist(), values[r].tolist(), strict=True)) for r in runs],
            is_whole_fit=bool(given.is_whole_fit[own].all()),
            forms=own_forms,
            stemmed=given.stemmed,
        )


def _flaws(a: Side, b: Side, entry: Scored, is_lead: bool) -> Iterator[Flaw]:
    if a.score is None or b.score is None:
        unscored = [side for side in (a, b) if side.score is None]
        text = (
            f"No topic of {listed([side.name for side in unscored])} has a score: a topic needs "
            f"{entry.scores.requirement}."
        )
        if entry.uses_corpus and any(map(_lacks_for_case, unscored)):
            text += f" Capitals seem to be why the corpus lacks the words. {case_remedy()}"
        yield Flaw("no score", text)
        return
    if isinstance(entry.measure.scorer, Diversity):
        return
    of_lists = _header, _phrases, _absent_words, _repeats, _word_forms, _lengths, _chosen
    for check in (*of_lists, _repeated_text, _boilerplate):
        yield from check(a, b, a.score - b.score, entry, is_lead)
        yield from check(b, a, b.score - a.score, entry, is_lead)


def _excess(sound: float, rivals: float) -> float:
    """The share of a score that is unsound, beyond what the rival has too."""
    return 1 - sound / rivals if rivals else 0


def _explains(effect: float, gap: float) -> bool:
    return gap != 0 and effect / gap >= _MOST


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.01 else f"{share:.0%}"


def _header(own: Side, _: Side, gap: float, __: Scored, is_lead: bool) -> Iterator[Flaw]:
    if is_lead and own.header and _explains(-own.without_header, gap):
        yield Flaw(
            "header row",
            f"{own.name} loses because of its file's first row ({listed(own.header, 4)}), which "
            "may be a header. If so, remove it; if it is a topic, put a header above it: "
            "word1, word2, ...",
        )


def _phrases(own: Side, rival: Side, _: float, __: Scored, is_lead: bool) -> Iterator[Flaw]:
    """A phrase is rarer and narrower than a word, which moves every measure one way or another."""
    if own.phrase_share - rival.phrase_share < _SOME:
        return
    excess = _excess((1 - own.phrase_share) ** 2, (1 - rival.phrase_share) ** 2)
    effect = own.of_phrases - rival.of_phrases
    if excess >= _MOST or (is_lead and _explains(effect, own.strength - rival.strength)):
        yield Flaw(
            "phrases",
            f"{_percent(own.phrase_share)} of {own.name}'s terms are phrases, against "
            f"{_percent(rival.phrase_share)} of {rival.name}'s, and phrases do not score like "
            f"single words. {option('split_phrases', True)} scores both on single words.",
        )


def _lacks_for_case(side: Side) -> bool:
    return 2 * side.miscased_share >= side.missing_share > 0


def _absent_words(
    own: Side, rival: Side, gap: float, entry: Scored, is_lead: bool
) -> Iterator[Flaw]:
    """Their pairs get a value by rule, which can flatter a model or sink it."""
    if (excess := _excess(own.known_pairs, rival.known_pairs)) <= 0:
        return
    effect = excess * (entry.scores.by_rule - (rival.score or 0))
    if gap > 0:
        # Real words that do not belong can score below absent ones.
        effect = max(effect, excess * (entry.scores.by_rule - rival.weakest))
    else:
        effect = min(effect, rival.forgone - own.forgone)
    if excess < _MOST and not (is_lead and _explains(effect, gap)):
        return
    if own.pairless - rival.pairless > max(own.missing_share - rival.missing_share, 0):
        yield Flaw(
            ABSENT,
            f"{_percent(own.pairless)} of {own.name}'s topics have fewer than two words, and "
            "so get a fixed score. Give them their words, or leave them out.",
        )
        return
    if not entry.uses_corpus:
        place, remedy = (
            f"unknown to {entry.measure.name}",
            (f"Use {option('measure', 'smooth_npmi')} on the text that {own.name} was fitted on."),
        )
    elif _lacks_for_case(own):
        place, remedy = "not in the corpus", f"Capitals seem to be why. {case_remedy()}"
    else:
        place, remedy = (
            "not in the corpus",
            (
                f"Use a {option('corpus')} that has them, such as the text that {own.name} was "
                f"fitted on; or, if they are stems, {option('match', 'stem')}."
            ),
        )
    yield Flaw(
        ABSENT,
        f"{_percent(own.missing_share)} of {own.name}'s words are {place}, against "
        f"{_percent(rival.missing_share)} of {rival.name}'s, and such words get a fixed score. "
        f"{remedy}",
    )


def _repeats(own: Side, rival: Side, gap: float, _: Scored, is_lead: bool) -> Iterator[Flaw]:
    """Saying a good topic again is easier than finding another."""
    excess = _excess(own.diversity, rival.diversity)
    if excess <= 0 or (is_lead and gap < 0):
        return
    # By copying topics and covering less than its rival, a model spares itself the weakest ones.
    spared = excess if excess >= _COPIED and own.own_words < rival.own_words else 1
    of_words = excess * (own.of_repeats - _lowest(rival, spared)) if excess >= _SOME else 0
    of_topics = gap - _gap_without_duplicates(own, rival) if own.duplicates else 0
    if excess >= _MOST or (is_lead and _explains(max(of_words, of_topics), gap)):
        yield Flaw(
            REPEATS,
            f"{own.name}'s score rests on repeated topics: {own.diversity:.0%} of its top words "
            f"are distinct, against {rival.diversity:.0%} of {rival.name}'s. Refit it until they "
            f"are as varied; {option('measure', 'diversity')} shows which topics repeat.",
        )


def _lowest(side: Side, share: float) -> float:
    """The mean score of that share of its topics, from the weakest up."""
    return float(side.ascending[: max(round(share * len(side.ascending)), 1)].mean())


def _gap_without_duplicates(own: Side, rival: Side) -> float:
    """A duplicate is dropped, or scored as the rival's weakest topics while the rival has more."""
    spared = min(own.duplicates, max(rival.originals - own.originals, 0))
    total = own.originals * own.of_originals + spared * _lowest(rival, spared / rival.originals)
    return total / (own.originals + spared) - rival.of_originals


def _word_forms(own: Side, rival: Side, gap: float, entry: Scored, is_lead: bool) -> Iterator[Flaw]:
    """A corpus as written favours words as written, and a corpus of lemmas favours lemmas."""
    if not (entry.uses_corpus and own.forms and rival.forms and rival.forms.words):
        return
    if own.stemmed:
        if is_lead and (pairs := irregular_in(own.forms, rival.forms)):
            yield Flaw(
                "word forms",
                f"{own.name} and {rival.name} differ mostly in forms of the same words, which "
                f"stemming leaves apart ({', '.join(pairs[:3])}). "
                f"{option('match', 'lemma')} counts those as one word.",
            )
        return
    # Lemmas that win on text as written do so in spite of their form.
    loses_at_home = is_lead and gap < 0 and own.forms.suits_corpus
    inflected = [] if loses_at_home else more_inflected(own.forms, rival.forms)
    if is_lead and not inflected:
        inflected = reduced_in(own.forms, rival.forms)
    if inflected:
        yield Flaw(
            "word forms",
            f"{own.name} has words with endings ({', '.join(inflected[:3])}) where {rival.name} "
            "seems to have lemmas or stems, and the corpus favours one kind. "
            f"{option('match', 'lemma')} counts all forms of a word as one; "
            f"for stems, use {option('match', 'stem')}.",
        )


def _lengths(own: Side, rival: Side, gap: float, _: Scored, is_lead: bool) -> Iterator[Flaw]:
    """A topic's first words are its best."""
    if own.size >= rival.size or (is_lead and gap < 0):
        return
    # The pairs that it lacks would have been among its weakest.
    lacking = _excess(own.size * (own.size - 1), rival.size * (rival.size - 1))
    effect = lacking * ((own.score or 0) - min(own.weakest, rival.weakest))
    if own.size <= _SHORTER * rival.size or (is_lead and _explains(effect, gap)):
        yield Flaw(
            "topic lengths",
            f"{own.name} is scored on {own.size:.3g} words a topic and {rival.name} on "
            f"{rival.size:.3g}, and fewer tend to score higher. "
            f"{option('top', int(min(own.shortest, rival.shortest)))} scores both on as many.",
        )


def _chosen(own: Side, rival: Side, gap: float, _: Scored, is_lead: bool) -> Iterator[Flaw]:
    """Leaving out a model's weak topics raises its mean, and makes no topic better."""
    few, many = (sum(map(len, side.runs)) / len(side.runs) for side in (own, rival))
    if not is_lead or own.is_whole_fit or few >= many:
        return
    shared = effect = 0.0
    for run in own.runs:
        source = max(rival.runs, key=lambda other: len(run.keys() & other.keys()))
        common = run.keys() & source.keys()
        new = len(run) - len(common)
        if (
            len(run) >= len(source)
            or len(common) < _MOST * len(run)
            or new > max(_NEW * len(run), 1)
        ):
            continue
        rest = fmean(score for topic, score in source.items() if topic not in common)
        effect += (1 - len(run) / len(source)) * (fmean(run.values()) - rest) / len(own.runs)
        shared += len(common) / len(own.runs)
    if _explains(effect, gap):
        sizes = round(few), round(many)
        command = for_caller(
            shell="tealeaves fit CORPUS --topics {} --topics {}",
            python="tealeaves.fit(corpus, topics=[{}, {}])",
        ).format(*sizes)
        yield Flaw(
            "chosen topics",
            f"{own.name} has {round(shared):,} of {rival.name}'s {sizes[1]:,} topics, and the gap "
            "comes from which were left out. Give all of each model's topics; or, to choose a "
            f"number of topics, fit a model of each size: `{command}`.",
        )


def _repeated_text(own: Side, rival: Side, gap: float, entry: Scored, _: bool) -> Iterator[Flaw]:
    """A lead within the noise counts too, as `fit` goes by the highest score."""
    effect = own.of_repeated_text - max(rival.of_repeated_text, 0)
    lead = own.with_repeated_text - rival.with_repeated_text
    if entry.uses_corpus and gap > 0 and effect >= MATTERS and _explains(effect, lead):
        yield Flaw(
            REPEATED_TEXT,
            f"{own.name}'s lead comes from text that the corpus repeats, such as retweets or a "
            f"footer, whose words always occur together. Its smooth_npmi is {lead:.2f} above "
            f"{rival.name}'s, and such text adds {effect:.2f} more to it than to {rival.name}'s. "
            f"{REMEDY}",
        )


def _boilerplate(own: Side, rival: Side, gap: float, _: Scored, is_lead: bool) -> Iterator[Flaw]:
    """Numbers go with numbers, and markup with markup."""
    if not is_lead or gap <= 0 or own.boilerplate <= rival.boilerplate:
        return
    if _explains(own.of_boilerplate - rival.of_boilerplate, gap):
        yield Flaw(
            "boilerplate",
            f"{own.name}'s lead comes from topics of numbers, markup or stock text, which score "
            f"high and tell nothing: {_percent(own.boilerplate)} of its topics, against "
            f"{_percent(rival.boilerplate)} of {rival.name}'s. Fit it again without those words.",
        )
