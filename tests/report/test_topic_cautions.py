"""What a verdict on topic models must say, or leave unsaid, to be read rightly."""

import numpy as np
import pytest
from planted import THEMES, mixed_topics, themed_corpus

import tealeaves

CORPUS = themed_corpus(200)


def said(result):
    return result.verdicts[0].text


def test_a_model_that_is_not_comparable_is_not_called_close():
    absent = [[f"{word}z" for word in theme] for theme in THEMES]
    result = tealeaves.coherence(
        {"good": THEMES, "fair": mixed_topics(0, 2), "far": absent}, CORPUS
    )
    assert result.pairs.filter(a="good", b="far")["verdict"][0] == "not comparable"
    assert "far" not in said(result)


def test_a_score_that_random_text_gives_is_said_to_be_so():
    filler = [[f"x{n}" for n in range(start, start + 8)] for start in (0, 8, 16)]
    assert "hardly go together" in said(tealeaves.coherence(filler, CORPUS))
    assert "hardly go together" not in said(tealeaves.coherence(THEMES, CORPUS))


def test_the_interval_of_diversity_stays_within_a_share():
    runs = {"lda": [THEMES, THEMES[::-1], [*THEMES[:3], THEMES[0]]]}
    assert tealeaves.coherence(runs, measure="diversity").models["ci_high"].item() == 1


def test_perplexity_on_a_sliver_of_the_text_says_so_first():
    model = {"even": (np.full((2, 8), 1 / 8), THEMES[0])}
    unknown = np.mean([word not in THEMES[0] for text in CORPUS for word in text])
    assert f"{unknown:.0%} of the text was skipped" in said(tealeaves.perplexity(model, CORPUS))
    assert "skipped" not in said(tealeaves.perplexity(model, [THEMES[0]] * 3))


def test_a_saved_chinese_model_brings_its_tokenizer_to_coherence(tmp_path):
    words = ["米饭", "味道", "包装", "速度", "电话", "态度", "时间", "价格", "鸡肉", "饮料", "筷子"]
    random = np.random.default_rng(0)
    texts = ["的".join(random.choice(words * 2, 4)) * 3 for _ in range(60)]
    fitted = tealeaves.fit(texts, topics=2, language="zh", iterations=5, out=tmp_path / "fits")
    scored = tealeaves.coherence(fitted, texts, measure="smooth_npmi")
    assert scored.models["score"].item() == pytest.approx(fitted.settings["coherence"].item())
