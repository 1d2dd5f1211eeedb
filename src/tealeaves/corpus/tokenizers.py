"""How text becomes tokens. Topic terms and documents go through the same tokenizer, once."""

import threading
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from tealeaves.corpus import chinese, japanese
from tealeaves.corpus.batch import TOKEN_END, Batch, TokenBatch
from tealeaves.corpus.folding import Normaliser
from tealeaves.corpus.forms import Forms
from tealeaves.corpus.lexicon import Lexicon
from tealeaves.corpus.stop_words import StopWords, read_stop_words
from tealeaves.corpus.tokens import Tokens
from tealeaves.errors import OptionError, check_choice
from tealeaves.io.streams import reading

Segmenter = Callable[[str], Iterable[str]]
Spelling = tuple[str, ...]

_ZERO_WIDTH_SPACE = "\u200b"
_IOTA_SUBSCRIPT = "\u0345"

# Users' tokenizers (MeCab, spaCy) are seldom safe to call from two threads.
_CUSTOM_LOCK = threading.Lock()


def _in_word(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def _words_rule(character: str) -> str:
    invisible = unicodedata.category(character) == "Cf" and character != _ZERO_WIDTH_SPACE
    if invisible or "VARIATION SELECTOR" in unicodedata.name(character, ""):
        return ""
    # Judged before normalising, or `Windows™` would become `windowstm`.
    if not _in_word(character):
        return TOKEN_END
    # The one mark that case folding makes a letter. Kept a mark, it sorts among the others.
    parts = unicodedata.normalize("NFKD", character).split(_IOTA_SUBSCRIPT)
    folded = unicodedata.normalize("NFKD", _IOTA_SUBSCRIPT.join(map(str.casefold, parts)))
    folded = "".join(part if _in_word(part) else TOKEN_END for part in folded)
    # A few letters are a space with marks on it, and marks need a word to sit on.
    return TOKEN_END if folded[0] == TOKEN_END and not any(map(str.isalnum, folded)) else folded


def _given_rule(character: str) -> str:
    return "" if character == "\ufeff" else character.encode(errors="replace").decode()


def _whitespace_rule(character: str) -> str:
    return TOKEN_END if character.isspace() else _given_rule(character)


@cache
def _normaliser(rule: Callable[[str], str]) -> Normaliser:
    return Normaliser(rule, normalises=rule is _words_rule)


@dataclass(frozen=True)
class Tokenizer:
    name: str
    rule: Callable[[str], str]
    segmenter: Segmenter | None = None
    """Splits each document before `rule` applies."""
    stop_words: tuple[str, ...] = ()
    forms: Forms | None = None
    """How tokens are matched with a model's words. `tokens` gives them as written all the same."""

    @classmethod
    def custom(cls, name: str, segmenter: Segmenter, stop_words: tuple[str, ...]) -> "Tokenizer":
        return cls(name, _given_rule, partial(_call_custom, segmenter), stop_words)

    @property
    def normalises(self) -> bool:
        return self.rule is _words_rule

    def tokens(self, batch: Batch | TokenBatch) -> Tokens:
        tokens = batch.tokens if isinstance(batch, TokenBatch) else self._all_tokens(batch)
        if not self.stop_words:
            return tokens
        keep = np.ones(len(tokens), bool)
        keep[self._stop_lexicon.find(tokens)[0]] = False
        return tokens.only(keep)

    def spellings(
        self, terms: Sequence[str], tokenised: Sequence[bool] = ()
    ) -> list[tuple[Spelling, ...]]:
        """For each term, the runs of tokens that count as it. None, if it has no tokens.

        A term that is marked as `tokenised` came out of this tokenizer, and is not cut again.
        """
        runs, others = self._runs(terms), {}
        if self.segmenter is not None and any(tokenised):
            whole = replace(self, segmenter=None, stop_words=())._runs(terms)
            for place in np.flatnonzero(tokenised).tolist():
                runs[place] = _split(whole[place])
                others[runs[place]] = whole[place]
        # A run of tokens can count for one term only.
        owners = {run: run for run in runs}
        spellings: list[tuple[Spelling, ...]] = []
        for run in runs:
            other = others.get(run) or self._other_spelling(run)
            free = other and other != run and owners.setdefault(other, run) == run
            spellings.append((run, other) if free else (run,) if run else ())
        return spellings

    def lexicon(self, words: list[str]) -> Lexicon:
        """One that finds the tokens which count as these words, or as these forms."""
        return (
            self.forms.lexicon(words, folded=self.normalises) if self.forms else Lexicon.of(words)
        )

    def _runs(self, terms: Sequence[str]) -> list[Spelling]:
        return list(map(tuple, self.tokens(Batch.of(terms, "topics")).as_lists()[: len(terms)]))

    def _other_spelling(self, run: Spelling) -> Spelling:
        if self.name == "given":
            # In the user's own token lists, "new york" may be one token or two.
            return _split(run)
        if self.segmenter in _SEGMENTERS and not any(map(str.isascii, run)):
            # Out of context, a segmenter splits words that it keeps whole in a sentence (一時).
            return ("".join(run),) if run else ()
        return run

    def _all_tokens(self, batch: Batch) -> Tokens:
        if self.segmenter is not None:
            with reading(batch.source):
                documents = batch.documents()
            segmented = [text and TOKEN_END.join(self.segmenter(text)) for text in documents]
            batch = Batch.of(segmented, batch.source)
        return Tokens.split(*_normaliser(self.rule).fold(batch.data, batch.by_line, batch.source))

    @cached_property
    def _stop_lexicon(self) -> Lexicon:
        runs = self._all_tokens(Batch.of(self.stop_words, "stop words")).as_lists()
        if self.segmenter in _SEGMENTERS:
            runs = [[*self._other_spelling(tuple(run))] for run in runs]
        return Lexicon.of(word for run in runs for word in run)


def _split(run: Spelling) -> Spelling:
    return tuple(" ".join(run).split())


_RULES = {"words": _words_rule, "whitespace": _whitespace_rule}
_UNSPACED = {"ja": japanese, "zh": chinese}
_SEGMENTERS = (japanese.segment, chinese.segment)


def choose_tokenizer(
    choice: str | Segmenter | None,
    *,
    tokenised: bool,
    stop_words: StopWords = None,
    language: str | None = None,
) -> Tokenizer:
    """With no choice, text gets its language's tokenizer, and token lists are taken as given."""
    stop_words = read_stop_words(stop_words, language)
    if callable(choice):
        name = getattr(choice, "__name__", type(choice).__name__)
        return Tokenizer.custom(f"custom({name})", choice, stop_words)
    if choice is None and tokenised:
        return Tokenizer("given", _given_rule, None, stop_words)
    name = choice or (language if language in _UNSPACED else "words")
    check_choice("tokenizer", name, [*_RULES, *_UNSPACED])
    if module := _UNSPACED.get(name):
        return Tokenizer(module.name(), _words_rule, module.segment, stop_words)
    return Tokenizer(name, _RULES[name], None, stop_words)


def choice_for(name: str) -> str | None:
    """The choice that gives the tokenizer of this name again, unless it is a custom one."""
    return None if name == "given" else name.partition("(")[0]


def _call_custom(segmenter: Segmenter, text: str) -> list[str]:
    with _CUSTOM_LOCK:
        returned: object = segmenter(text.replace(TOKEN_END, " "))
        # A string or a mapping iterates too, but not over tokens.
        if isinstance(returned, Iterable) and not isinstance(returned, str | Mapping):
            returned = tokens = list(returned)
            if all(isinstance(token, str) for token in tokens):
                return tokens
    cause = f"it returned {repr(returned)[:60]}"
    raise OptionError("tokenizer", cause, "Make it return a list of strings")
