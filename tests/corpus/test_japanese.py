import unicodedata
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import pytest

from tealeaves.corpus.batch import Batch
from tealeaves.corpus.sources import open_corpus
from tealeaves.corpus.tokenizers import choose_tokenizer
from tealeaves.corpus.unspaced import check_spaced
from tealeaves.errors import InputError

SENTENCE = "宮城県で地震があった。"
WORDS = ["宮城県", "で", "地震", "が", "あっ", "た"]


def split(documents, name="ja", **options):
    tokens = choose_tokenizer(name, tokenised=False, **options).tokens(Batch.of(documents, "test"))
    return [[unicodedata.normalize("NFC", word) for word in words] for words in tokens.as_lists()]


def test_the_name_gives_the_dictionary():
    assert version("sudachidict-core") in choose_tokenizer("ja", tokenised=False).name


def test_either_unicode_form_and_width():
    assert split([SENTENCE, unicodedata.normalize("NFD", SENTENCE), ""]) == [WORDS, WORDS, []]
    assert split(["Ｃ＃とC++のｶﾞｲﾄﾞ、New York 2011年"]) == [
        ["c#", "と", "c++", "の", "ガイド", "new", "york", "2011", "年"]
    ]


def test_a_long_document_is_cut_between_sentences():
    assert split([SENTENCE * 4000]) == [WORDS * 4000]


def test_long_text_with_nowhere_to_cut_loses_nothing():
    assert "".join(split(["地震" * 10000])[0]) == "地震" * 10000
    # The character that grows most when normalised.
    assert len("".join(split(["\ufdfa" * 4000])[0])) == 15 * 4000


def test_threads_do_not_disturb_each_other():
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda count: split([SENTENCE * count]), range(100, 116)))
    assert found == [[WORDS * count] for count in range(100, 116)]


def test_a_word_that_is_split_only_out_of_context():
    sentence = "一時停電した。東京まで行く"
    assert {"一時", "まで"} <= set(split([sentence])[0])
    assert ("一時",) in choose_tokenizer("ja", tokenised=False).spellings(["一時"])[0]
    assert "まで" not in split([sentence], stop_words=["まで"])[0]


def test_no_spelling_belongs_to_two_terms():
    spellings = choose_tokenizer("ja", tokenised=False).spellings(["宮城 県", "宮城県"])
    assert spellings == [(("宮城", "県"),), (("宮城県",),)]


def check(documents, terms, name="words"):
    tokenizer = choose_tokenizer(name, tokenised=False)
    return check_spaced("news", tokenizer, tokenizer.tokens(Batch.of(documents, "news")), terms)


CHINESE = "中国科学院今天发布了最新的研究报告，指出气候变化正在影响农业生产。"
THAI = "วันนี้อากาศดีมากและเราจะไปเที่ยวทะเลด้วยกัน"


@pytest.mark.parametrize("name", ["words", "whitespace"])
@pytest.mark.parametrize(
    ("documents", "terms", "message"),
    [
        ([SENTENCE], ["地震"], "Japanese.*tokenizer='ja'"),
        ([SENTENCE], [], "Japanese"),
        (["猫が好き", "犬も好き"], ["猫", "犬"], "Japanese"),
        ([CHINESE], ["研究"], "Chinese.*spaces"),
        (["我喜欢猫", "他喜欢狗"], ["猫", "狗"], "Chinese"),
        ([THAI], ["ทะเล"], "Thai"),
    ],
)
def test_unspaced_text_is_refused(documents, terms, message, name):
    with pytest.raises(InputError, match=f"news: .*{message}"):
        check(documents, terms, name)


@pytest.mark.parametrize(
    ("documents", "terms", "name"),
    [
        ([" ".join(WORDS) + " インターナショナルスクール"], ["地震", "県"], "words"),
        (["中华人民共和国 西安交通大学 发布 研究 报告"], ["大学", "研究"], "whitespace"),
        (["วันนี้ อากาศ ดี มาก"], ["อากาศ"], "words"),
        (
            ["The law, known as 中华人民共和国环境保护法, was passed by the congress"],
            ["法"],
            "words",
        ),
        ([SENTENCE], ["earthquake"], "words"),
        ([SENTENCE], ["地震"], "ja"),
        ([""], ["地震"], "words"),
    ],
)
def test_other_text_is_let_through(documents, terms, name):
    assert check(documents, terms, name) is None


def test_real_news_is_refused_until_it_is_segmented(data):
    piece = next(open_corpus(data / "topics" / "wikinews-ja.jsonl.zst").pieces(1))
    articles = next(piece.read()).documents()[:60]
    for article, words in zip(articles, split(articles), strict=True):
        with pytest.raises(InputError, match="Japanese"):
            check([article], ["地震"])
        assert check([" ".join(words)], ["地震", "県"]) is None
