"""The languages that have a stop list or a stemmer, and which of them a text is in."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import cache

from tealeaves.errors import OptionError
from tealeaves.messages import listed

ENGLISH = "en"
# These have a stemmer or lemmas, and no stop list.
_WITHOUT_LIST = "cy is ka lb mk ml ne sq sr ta yi"
# In running text, a language's stop words are a third of the tokens or more.
_LEAST_SHARE, LEAST_WORDS, LEAD_OVER_ENGLISH = 0.15, 8, 1.5


@cache
def stop_lists() -> Mapping[str, frozenset[str]]:
    import stopwordsiso

    # Each token of an entry is removed wherever it stands, which would be wrong for a phrase.
    return {
        code: frozenset(word for word in stopwordsiso.stopwords(code) if " " not in word)
        for code in sorted(stopwordsiso.langs())
    }


def is_known(code: object) -> bool:
    return code in [*stop_lists(), *_WITHOUT_LIST.split()]


def check_language(code: object) -> None:
    if not is_known(code):
        codes = listed(sorted([*stop_lists(), *_WITHOUT_LIST.split()]), 100)
        raise OptionError("language", f"{code!r} is not known", f"Give one of the codes {codes}")


def telling(word: str) -> str | None:
    """As a stop list has it. Numbers and single Latin letters are in every kind of text: None."""
    if word.isdecimal() or (len(word) == 1 and word.isascii()):
        return None
    return unicodedata.normalize("NFC", word).casefold()


def detect(words: Mapping[str, int]) -> str:
    """The language whose stop words cover most of these tokens. English, if none stands out."""
    counts: Counter[str] = Counter()
    for word, count in words.items():
        if spelling := telling(word):
            counts[spelling] += count
    found = {
        code: [counts[word] for word in counts.keys() & map(str.casefold, stop_words)]
        for code, stop_words in stop_lists().items()
    }
    best = max(found, key=lambda code: sum(found[code]))
    enough = max(_LEAST_SHARE * counts.total(), LEAD_OVER_ENGLISH * sum(found[ENGLISH]))
    return best if sum(found[best]) >= enough and len(found[best]) >= LEAST_WORDS else ENGLISH
