import pickle
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from time import sleep

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tealeaves.corpus.batch import Batch
from tealeaves.corpus.tokenizers import choose_tokenizer
from tealeaves.errors import InputError


def split(documents, name="words", **options):
    tokenizer = choose_tokenizer(name, tokenised=False, **options)
    return tokenizer.tokens(Batch.of(documents, "test")).as_lists()


def kind(character):
    return unicodedata.category(character)[0]


def naive_words(text):
    """Normalises the whole text at once, where the tokenizer goes character by character."""
    visible = [
        character
        for character in text
        if (unicodedata.category(character) != "Cf" or character == "\u200b")
        and "VARIATION SELECTOR" not in unicodedata.name(character, "")
    ]
    text = unicodedata.normalize("NFKD", "".join(c if kind(c) in "LMN" else " " for c in visible))
    text = unicodedata.normalize(
        "NFKD", "".join(c if c == "\u0345" else c.casefold() for c in text)
    )
    words = [""]
    for character in text:
        if kind(character) in "LN" or (kind(character) == "M" and words[-1]):
            words[-1] += character
        elif words[-1]:
            words.append("")
    return [word for word in words if word]


AWKWARD = (
    "aZ0_ .'-\n\r\t\0\x1c\x85\xa0\xad\u200b\u200d\ufe0f\ufeff\u3000ßİſéệǅﬁ½™ΣςᾳͺｶﾞがＡ한\ufdfa😀"
    "\u0301\u0323\u0327\u0334\u0344\u0345\u05b0\u093c\u094d\u093fक\u0e38\u0e48ก\u0f73\u0f71\u3099"
)
EDGE_BYTES = b"a\n\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xdf\xe0\xe1\xed\xef\xf0\xf4\xf5\xff"
MARKS = "a \u0301\u0323\u0327\u0334\u0345\u0f73ệ"
ANY = st.characters(codec="utf-8", exclude_characters="+#")
TEXTS = st.one_of(st.text(AWKWARD), st.text(MARKS, max_size=14), st.text(ANY))


@settings(max_examples=500)
@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_words_agrees_with_a_naive_twin(documents):
    assert split(documents) == [naive_words(text) for text in documents]


@settings(max_examples=300)
@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_whitespace_agrees_with_str_split(documents):
    expected = [text.replace("\ufeff", "").replace("\0", " ").split() for text in documents]
    assert split(documents, "whitespace") == expected


@given(TEXTS)
def test_both_unicode_forms_give_the_same_words(text):
    composed, decomposed = split([unicodedata.normalize(form, text) for form in ("NFC", "NFD")])
    assert composed == decomposed


def test_every_character_that_normalising_changes():
    characters = map(chr, [*range(0xD800), *range(0xE000, 0x30000)])
    changed = [c for c in characters if unicodedata.decomposition(c) or c.casefold() != c]
    text = " ".join(f"{character} x{character}y" for character in changed)
    assert split([text])[0] == naive_words(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("C++, C# and C.", "c++ c# and c"),
        ("c++11 f#", "c++ 11 f#"),
        ("Ｃ＃ and Ｃ＋＋, ＃tag a＋b", "c# and c++ tag a b"),
        ("page#top issue#3 a+b a++b #tag 1++", "page top issue 3 a b a b tag 1"),
        ("New_York U.S. Windows™", "new york u s windows"),
        ("Straße ＡＢＣ co\xadoperate", "strasse abc cooperate"),
        ("हिन्दी भाषा। กิน ข้าว", "हिन्दी भाषा กิน ข้าว"),
    ],
)
def test_words_by_hand(text, words):
    assert split([text]) == [words.split()]


@pytest.mark.parametrize("unit", ["\ufdfa", "c# ", "c++1", "한"])
def test_text_that_grows_when_folded(unit):
    assert split([f"{unit} " * 5000]) == [split([unit])[0] * 5000]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(EDGE_BYTES), max_size=5))
def test_exactly_invalid_utf8_is_refused(parts):
    data = bytes(parts)
    tokenizer = choose_tokenizer("whitespace", tokenised=False)
    batch = Batch(data, "corpus.txt", by_line=True)
    if data.decode(errors="ignore").encode() != data:
        with pytest.raises(InputError, match=r"corpus\.txt: .*UTF-8.*encoding="):
            tokenizer.tokens(batch)
    else:
        expected = [line.split() for line in data.decode().split("\n")]
        assert tokenizer.tokens(batch).as_lists() == expected


def test_terms_are_split_as_text_is():
    spellings = choose_tokenizer(None, tokenised=False).spellings(["New York", "new_york", "!", ""])
    assert spellings == [(("new", "york"),), (("new", "york"),), (), ()]


def test_given_tokens_may_hold_spaces():
    tokenizer = choose_tokenizer(None, tokenised=True)
    assert tokenizer.spellings(["New York", "u.s.", " "]) == [
        (("New York",), ("New", "York")),
        (("u.s.",),),
        ((" ",),),
    ]


def test_stop_words_in_every_form(write):
    text = ["The cat doesn't sit on the mat", "the", "US may"]
    expected = [["cat", "sit", "mat"], [], ["us", "may"]]
    path = write("stop.txt", "\ufeff# my list\r\nTHE | an article\r\ndoesn't, on\r\n")
    for stop_words in ("english", path, str(path), iter(["the", "doesn't", "On"])):
        assert split(text, stop_words=stop_words) == expected


def test_a_phrase_loses_its_stop_words_too():
    tokenizer = choose_tokenizer("words", tokenised=False, stop_words="english")
    assert tokenizer.spellings(["Bank of America", "the"]) == [(("bank", "america"),), ()]


@pytest.mark.parametrize(("source", "cause"), [("klingon", "neither"), ([1], "strings")])
def test_bad_stop_words(source, cause):
    with pytest.raises(InputError, match=cause):
        split(["a"], stop_words=source)


def test_a_custom_tokenizer_has_the_last_word():
    assert split(["New York/U.S.", ""], lambda text: iter(text.split("/"))) == [
        ["New York", "U.S."],
        [],
    ]


@pytest.mark.parametrize("wrong", [str.lower, len, lambda text: [1], lambda text: {"ids": []}])
def test_a_custom_tokenizer_must_return_strings(wrong):
    with pytest.raises(InputError, match="list of strings"):
        split(["a b"], wrong)


def test_a_custom_tokenizer_is_called_by_one_thread_at_a_time():
    state = []

    def careless(text):
        state[:] = text.split()
        sleep(0.001)
        return list(state)

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda number: split([str(number)], careless), range(20)))
    assert found == [[[str(number)]] for number in range(20)]


@pytest.mark.parametrize("name", ["words", "whitespace", "ja", str.split])
def test_tokenizers_pickle(name):
    tokenizer = choose_tokenizer(name, tokenised=False, stop_words=["a"])
    tokenizer.spellings(["a"])
    assert pickle.loads(pickle.dumps(tokenizer)).spellings(["a b"]) == [(("b",),)]


def test_an_unknown_tokenizer_or_a_missing_extra(monkeypatch):
    with pytest.raises(InputError, match="words, whitespace, ja"):
        split(["a"], "jp")
    monkeypatch.setitem(sys.modules, "sudachipy", None)
    with pytest.raises(InputError, match=r'pip install "\.\[ja\]"'):
        split(["a"], "ja")
