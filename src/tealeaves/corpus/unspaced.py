"""Notice text in a script that is written without spaces, before every word is found missing."""

import re
from collections.abc import Sequence

from tealeaves.corpus.tokenizers import Tokenizer
from tealeaves.corpus.tokens import Tokens
from tealeaves.errors import InputError
from tealeaves.messages import option

_SAMPLED_TOKENS = 1000
_BYTES_PER_TOKEN = 300
_KANA = re.compile("[\u3041-\u30ff]")
# For each script: its letters, and a number of them that few words reach and most clauses pass.
_SCRIPTS = {
    # Katakana is left out: it spells loanwords, which are long even when split.
    "Chinese": (re.compile("[\u3041-\u3096\u3400-\u9fff]"), 8),
    "Thai, Lao, Khmer or Burmese": (re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"), 18),
}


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
    for language, script in _SCRIPTS.items():
        if _is_unspaced(*script, sample, terms):
            remedy = "Put spaces between its words first"
            if language == "Chinese":
                has_kana = len(_KANA.findall("".join(sample))) > len(sample) / 4
                language, code = ("Japanese", "ja") if has_kana else (language, "zh")
                remedy = f"Use {option('tokenizer', code)}"
            raise InputError(
                corpus_name,
                f"the text looks like {language} without spaces between words, "
                f"which the {tokenizer.name!r} tokenizer cannot split",
                f"{remedy}, or give a tokenizer function from Python",
            )


def _is_unspaced(
    letter: re.Pattern[str], long_word: int, sample: list[str], terms: Sequence[str]
) -> bool:
    letters = [(token, len(letter.findall(token))) for token in sample]
    written = [token for token, count in letters if count]
    size = sum(map(len, sample))
    if sum(map(len, written)) < size / 2:
        return False
    sought = [term for term in terms if letter.search(term) or _KANA.search(term)]
    if terms and not sought:  # One language of several, and not that of the topics.
        return False
    if sum(len(token) for token, count in letters if count >= long_word) > size / 3:
        return True
    # Short sentences pass for long words. Then the sign is terms that occur only inside tokens.
    text = " ".join(written)
    return (
        sum(count for _, count in letters) >= len(written) * long_word / 2
        and set(sought).isdisjoint(written)
        and any(term in text for term in sought)
    )
