"""Withhold the verdict on a pair whose gap says nothing of which model has the better topics."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import bdtr

from tealeaves.arrays import Bools, Floats
from tealeaves.estimates import NOT_COMPARABLE, RESOLVED
from tealeaves.messages import listed, option
from tealeaves.result import table
from tealeaves.stats.multiple import rank_intervals
from tealeaves.topics.error_bars import Models
from tealeaves.topics.measures.base import Diversity
from tealeaves.topics.scoring import Scored
from tealeaves.topics.terms import Terms

ABSENT, REPEATS = "absent words", "repeated topics"

# Shares of a score: the least that is looked into, and most of it.
_SOME, _MOST = 0.05, 2 / 3
# Sound models differ by less than this, as their topics share common words.
_COPIED = 0.25
_SHORTER = 0.8
# A language's commonest endings are its inflections.
_ENDINGS, _LONGEST_ENDING, _SHORTEST_BASE = 3, 3, 3
# Words as written are inflected many times as often as lemmas seem to be.
_FORMS_RATIO, _FORMS_P = 3, 0.05
# So many changed topics show what kind of change it is.
_TOPICS_COMPARED = 20
_LONGEST_INFLECTION = 4


class Flaw(NamedTuple):
    kind: str
    reason: str


class Forms(NamedTuple):
    """A model's distinct words, and those that are another word with a common ending."""

    words: int
    inflected: list[str]
    topics: frozenset[frozenset[str]] = frozenset()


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
    forms: Forms


def word_forms(terms: Terms, models: Models) -> list[Forms]:
    """Judged on tokens, so that forms which the tokenizer has made alike are alike."""
    tokens = [runs[0][0] if runs and len(runs[0]) == 1 else "" for runs in terms.spellings]
    used = (np.unique(terms.ids[np.concatenate(runs)]).tolist() for runs in models.runs)
    by_model = [[tokens[term] for term in own if tokens[term]] for own in used]
    every = set[str]().union(*by_model)
    extended = [
        (word, word[-cut:])
        for word in sorted(every)
        for cut in range(1, _LONGEST_ENDING + 1)
        if len(word) - cut >= _SHORTEST_BASE and word[:-cut] in every and not word[-1].isdigit()
    ]
    common = dict(Counter(ending for _, ending in extended).most_common(_ENDINGS))
    inflected = {word for word, ending in extended if ending in common}
    phrases = [" ".join(runs[0]) if runs else "" for runs in terms.spellings]
    topics = [frozenset(phrases[term] for term in ids) - {""} for ids in terms.ids.tolist()]
    return [
        Forms(
            len(own),
            [word for word in own if word in inflected],
            frozenset(topics[number] for number in np.concatenate(runs)),
        )
        for own, runs in zip(by_model, models.runs, strict=True)
    ]


def checked(
    model_rows: pl.DataFrame,
    pair_rows: pl.DataFrame,
    entry: Scored,
    terms: Terms,
    models: Models,
    forms: Sequence[Forms] | None,
    duplicate: Bools,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The same tables: models with their `diversity`, and pairs with any `flaw` and `reason`.

    `forms` is None where they are known to be alike.
    """
    forms = forms or [Forms(0, [])] * model_rows.height
    sides = list(_sides(model_rows, entry, terms.top(entry.tops[-1]), models, forms, duplicate))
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
    forms: Sequence[Forms],
    duplicate: Bools,
) -> Iterator[Side]:
    values, sizes = entry.scores.values[0], terms.sizes
    known = entry.scores.known.sum(1)
    known_pairs = known * (known - 1) / np.maximum(sizes * (sizes - 1), 1)
    unique = Diversity().score(terms, None).values[0]
    repeated = np.where(sizes > 0, 1 - unique, 0)
    weakest = entry.scores.weakest
    if weakest is None:
        weakest = np.full(len(values), entry.scores.by_rule)
    absent_per_known = (1 - known_pairs) / np.where(known_pairs > 0, known_pairs, np.inf)
    forgone = (values - entry.scores.by_rule) * absent_per_known
    each = np.array(
        [weakest, unique, unique * sizes, repeated, repeated * values, known_pairs, forgone]
    )
    for row, runs, means, own_forms in zip(
        rows.rows(named=True), models.runs, models.means(each).tolist(), forms, strict=True
    ):
        least, diversity, own_words, repeats, of_repeats, pairs, gain = means
        own = np.concatenate(runs)
        originals, lengths = own[~duplicate[own]], sizes[own][sizes[own] > 1]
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
            forms=own_forms,
        )


def _flaws(a: Side, b: Side, entry: Scored, is_lead: bool) -> Iterator[Flaw]:
    if a.score is None or b.score is None:
        which = listed([side.name for side in (a, b) if side.score is None])
        yield Flaw(
            "no score",
            f"No topic of {which} has a score: a topic needs {entry.scores.requirement}.",
        )
        return
    if isinstance(entry.measure.scorer, Diversity):
        return
    for check in (_absent_words, _repeats, _word_forms, _lengths):
        yield from check(a, b, a.score - b.score, entry, is_lead)
        yield from check(b, a, b.score - a.score, entry, is_lead)


def _excess(sound: float, rivals: float) -> float:
    """The share of a score that is unsound, beyond what the rival has too."""
    return 1 - sound / rivals if rivals else 0


def _explains(effect: float, gap: float) -> bool:
    return gap != 0 and effect / gap >= _MOST


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.01 else f"{share:.0%}"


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
            f"{_percent(own.pairless)} of {own.name}'s topics have fewer than two words and are "
            "scored by rule. Give them their words, or leave them out.",
        )
        return
    remedy = (
        f"Give {option('corpus')} one that has them, such as the text that {own.name} was fitted "
        f"on; or, if they are stems, {option('match', 'stem')}"
    )
    if not entry.uses_corpus:
        remedy = (
            f"{option('measure', 'smooth_npmi')} on the text that {own.name} was fitted on would "
            "have them"
        )
    yield Flaw(
        ABSENT,
        f"{_percent(own.missing_share)} of {own.name}'s words are absent and scored by rule, "
        "against "
        f"{_percent(rival.missing_share)} of {rival.name}'s. {remedy}.",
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


def _more_inflected(own: Forms, rival: Forms) -> list[str]:
    """Its inflected words, if it has clearly more of them."""
    many, few = len(own.inflected), len(rival.inflected)
    if many <= _SOME * own.words or many / own.words < _FORMS_RATIO * few / rival.words:
        return []
    p = bdtr(few, few + many, rival.words / (own.words + rival.words))
    return own.inflected if p < _FORMS_P else []


def _inflects(word: str, base: str) -> bool:
    """The ending may replace a last letter, as in `studies` and `driving`."""
    stem = base[: max(len(base) - 1, _SHORTEST_BASE)]
    is_longer = _SHORTEST_BASE <= len(base) < len(word) <= len(base) + _LONGEST_INFLECTION
    return is_longer and word.startswith(stem) and not word[-1].isdigit()


def _reduced_in(own: Forms, rival: Forms) -> list[str]:
    """The words that lost an ending, if that is mostly how the rival's topics differ from these."""
    changed, reduced = 0, []
    for topic in sorted(own.topics - rival.topics, key=sorted)[:_TOPICS_COMPARED]:
        shared = [len(topic & other) for other in rival.topics]
        most = max(shared)
        nearest = (other for other, n in zip(rival.topics, shared, strict=True) if n == most)
        twin = min(nearest, key=sorted)
        changed += len(topic - twin)
        reduced += [word for word in topic - twin if any(_inflects(word, base) for base in twin)]
    return sorted(set(reduced)) if 2 * len(reduced) >= changed else []


def _word_forms(own: Side, rival: Side, _: float, entry: Scored, is_lead: bool) -> Iterator[Flaw]:
    """A corpus as written favours words as written, and a corpus of lemmas favours lemmas."""
    if not (entry.uses_corpus and rival.forms.words):
        return
    inflected = _more_inflected(own.forms, rival.forms)
    if is_lead and not inflected:
        inflected = _reduced_in(own.forms, rival.forms)
    if inflected:
        yield Flaw(
            "word forms",
            f"{own.name} has inflected words ({', '.join(inflected[:3])}) where {rival.name} seems "
            "to have lemmas or stems, and a corpus suits only one of them. "
            f"{option('match', 'lemma')} reduces both, and the corpus, alike; "
            f"for stems, {option('match', 'stem')}.",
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
