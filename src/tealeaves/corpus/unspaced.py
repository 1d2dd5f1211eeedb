"""Notice text in a script that is written without spaces, before every word is found missing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tealeaves.corpus.tokenizers import Tokenizer
from tealeaves.corpus.tokens import Tokens
from tealeaves.errors import InputError
from tealeaves.messages import option

_SAMPLED_TOKENS = 1000
_BYTES_PER_TOKEN = 300
_KANA = re.compile("[\u3041-\u30ff]")
_SOUTHEAST_ASIAN = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")


@dataclass(frozen=True)
class _Script:
    language: str
    letter: re.Pattern[str]
    long_word: int
    """Letters in a token. Few words have as many, and most clauses have more."""


_SCRIPTS = (
    # Katakana is left out: it spells loanwords, which are long even when split.
    _Script("Chinese", re.compile("[\u3041-\u3096\u3400-\u9fff]"), 8),
    _Script("Thai, Lao, Khmer or Burmese", _SOUTHEAST_ASIAN, 18),
)


def check_spaced(
    corpus_name: str, tokenizer: Tokenizer, tokens: Tokens, terms: Sequence[str]
) -> None:
    """Refuse a batch whose tokens are whole clauses. With no `terms`, the text alone decides."""
    if tokenizer.name not in ("words", "whitespace"):
        return
    sample = [
        tokens.text[start : min(end, start + _BYTES_PER_TOKEN)].tobytes().decode(errors="ignore")
        for start, end in tokens.spans[:: len(tokens) // _SAMPLED_TOKENS + 1].tolist()
    ]
    if all(map(str.isascii, sample)):
        return
    for script in _SCRIPTS:
        if _is_unspaced(script, sample, terms):
            language, remedy = script.language, "Put spaces between its words first"
            if script is _SCRIPTS[0] and len(_KANA.findall("".join(sample))) > len(sample) / 4:
                language, remedy = "Japanese", f"Use {option('tokenizer', 'ja')}"
            raise InputError(
                corpus_name,
                f"the text looks like {language} without spaces between words, "
                f"which the {tokenizer.name!r} tokenizer cannot split",
                f"{remedy}, or give a tokenizer function from Python",
            )


def _is_unspaced(script: _Script, sample: list[str], terms: Sequence[str]) -> bool:
    letters = [(token, len(script.letter.findall(token))) for token in sample]
    written = [token for token, count in letters if count]
    size = sum(map(len, sample))
    if sum(map(len, written)) < size / 2:
        return False
    sought = [term for term in terms if script.letter.search(term) or _KANA.search(term)]
    if terms and not sought:  # One language of several, and not that of the topics.
        return False
    if sum(len(token) for token, count in letters if count >= script.long_word) > size / 3:
        return True
    # Short sentences pass for long words. Then the sign is terms that occur only inside tokens.
    text = " ".join(written)
    return (
        sum(count for _, count in letters) >= len(written) * script.long_word / 2
        and set(sought).isdisjoint(written)
        and any(term in text for term in sought)
    )
