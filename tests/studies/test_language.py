import pytest

from tealeaves import study_create

KANJI = "地震 津波 震度 被害 避難 気象 警報 観測 経済 株価 円安 銀行 金利 市場 投資 景気"
CHINESE = "经济 银行 市场 投资 发展 企业 增长 贸易 学校 教师 学生 课程 教育 考试 大学 毕业"
RUSSIAN = "кот пёс конь волк лиса заяц мышь бык дом окно дверь стена пол крыша стол стул"
ENGLISH = "cat dog cow hen pig fox owl bee red blue pink grey gold tan teal すし"


@pytest.mark.parametrize(
    ("words", "options", "language", "codes"),
    [
        (KANJI, {}, "Japanese", ["language-guessed"]),
        (KANJI.replace("観測", "揺れ"), {}, "Japanese", []),
        (KANJI, {"language": "ja"}, "Japanese", []),
        (KANJI, {"language": "en"}, "English", ["checks-stand-out"]),
        (CHINESE, {}, "English", ["checks-stand-out"]),
        (RUSSIAN, {}, "English", ["checks-stand-out"]),
        (RUSSIAN, {"checks": 0}, "English", []),
        (ENGLISH, {}, "English", []),
    ],
)
def test_the_language_follows_the_topics_and_is_announced(
    tmp_path, words, options, language, codes
):
    topics = [words.split()[:8], words.split()[8:]]
    made = study_create(topics, tmp_path / "s.db", task="word-intrusion", **options)
    assert made.outcome.endswith(f"in {language}.")
    assert [note.code for note in made.notes] == codes
