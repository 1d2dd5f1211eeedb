"""Which language a study's instructions and attention checks are in."""

import re
from collections.abc import Iterator, Sequence

from tealeaves.messages import Note, option

NAMES = {"en": "English", "ja": "Japanese"}
_KANA = re.compile("[\u3041-\u30fa\uff66-\uff9d]")
_KANA_OR_KANJI = re.compile(f"{_KANA.pattern}|[\u4e00-\u9fff]")
_LATIN = re.compile("[A-Za-z]")
_LEAST_WORDS, _LEAST_CHARACTERS = 0.25, 0.98


def language_of(words: Sequence[str]) -> str:
    """Topics may have no kana at all. Chinese shows by characters that Japanese does not use."""
    characters = "".join(_KANA_OR_KANJI.findall("".join(words)))
    in_use = characters.encode("cp932", "ignore").decode("cp932")
    enough = _share(_KANA_OR_KANJI, words) > _LEAST_WORDS
    return "ja" if enough and len(in_use) >= _LEAST_CHARACTERS * len(characters) else "en"


def language_notes(
    words: Sequence[str], language: str, *, guessed: bool, own_checks: bool
) -> Iterator[Note]:
    if guessed and language == "ja" and not _share(_KANA, words):
        yield Note(
            "language-guessed",
            "The topics were taken for Japanese by their kanji alone. If they are Chinese, make "
            f"the study again with {option('language', 'en')} and {option('check_topics')}.",
        )
    script = _KANA_OR_KANJI if language == "ja" else _LATIN
    if not own_checks and _share(script, words) <= _LEAST_WORDS:
        yield Note(
            "checks-stand-out",
            f"The attention checks are in {NAMES[language]} and the topics are not, so raters can "
            f"spot the checks. {option('check_topics')} makes them from topics of your own.",
        )


def _share(script: re.Pattern[str], words: Sequence[str]) -> float:
    return sum(bool(script.search(word)) for word in words) / max(len(words), 1)
