"""Words to leave out of a corpus before counting."""

import os
import re
from collections.abc import Iterable

from tealeaves.corpus.languages import ENGLISH, stop_lists
from tealeaves.errors import InputError, OptionError
from tealeaves.io import streams
from tealeaves.io.paths import PathLike, as_path
from tealeaves.messages import option

StopWords = PathLike | Iterable[str] | None

# Function words only. Those that a topic may be about (us, may, will, can, mine) are not here.
# The last line is what the `words` tokenizer leaves of contractions.
_ENGLISH = """
    a an the this that these those each every either neither some any no all both few many much
    more most other another such own same
    i me my myself we our ours ourselves you your yours yourself yourselves he him his himself
    she her hers herself it its itself they them their theirs themselves
    who whom whose which what when where why how whether
    am is are was were be been being have has had having do does did doing
    would shall should could might must cannot
    about above across after against along among around as at before behind below between beyond
    by down during for from in into of off on onto out over per since than through throughout to
    toward towards under until up upon via with within without
    and but or nor so yet if because although though unless while whereas
    not also again ever here there then thus however just only too very
    s t d m ll re ve aren couldn didn doesn don hadn hasn haven isn shouldn wasn weren wouldn
"""
_BUILT_IN = {"english": _ENGLISH, ENGLISH: _ENGLISH, "none": ""}
OF_LANGUAGE = "auto"


def read_stop_words(source: StopWords, language: str | None = None) -> tuple[str, ...]:
    """From the name of a list, the path of a file, or the words themselves; sorted, once each."""
    if source is None:
        return ()
    if not isinstance(source, Iterable | os.PathLike):
        remedy = "Give 'english', a list of words, or the path of a file of them"
        raise OptionError("stop_words", f"{source!r} names no words", remedy)
    if follows_language(source):
        source = language or ENGLISH
        if source not in stop_lists():
            remedy = f"Give {option('stop_words')} a file of words, or none"
            raise OptionError("language", f"there is no stop list for {language!r}", remedy)
    words = _written(source) if isinstance(source, str | os.PathLike) else list(source)
    if not all(isinstance(word, str) for word in words):
        raise OptionError("stop_words", "not all of them are strings", "Give a list of words")
    return tuple(sorted(set(words)))


def follows_language(source: StopWords) -> bool:
    return isinstance(source, str) and source.casefold() == OF_LANGUAGE


def _written(source: PathLike) -> list[str]:
    if isinstance(source, str) and source.casefold() in _BUILT_IN:
        return _BUILT_IN[source.casefold()].split()
    if isinstance(source, str) and source in stop_lists() and not as_path(source).is_file():
        return list(stop_lists()[source])
    if not as_path(source).exists():
        cause = f"{os.fspath(source)!r} is neither a built-in list nor a file"
        raise OptionError(
            "stop_words", cause, "Give 'english', a language's code, or the path of a file of words"
        )
    # Published lists carry comments after `#` or `|`.
    text = re.sub(r"(?<!\S)(# |\|).*", "", streams.read_text(as_path(source)))
    if not (words := re.findall(r'[^\s,;、，"]+', text)):
        raise InputError(source, "there are no stop words in it", "Write one word a line")
    return words
