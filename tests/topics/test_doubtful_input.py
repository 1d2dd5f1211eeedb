"""Options and files that once passed for something else."""

import pytest

import tealeaves
from tealeaves import InputError

TOPICS, CORPUS = [["cat", "dog"], ["sun", "moon"]], ["cat dog", "sun moon", "cat sun"]


@pytest.mark.parametrize("flag", ["--top", "--window"])
def test_a_fraction_is_not_rounded(command, write, flag):
    topics, corpus = write("t.txt", "cat dog sun\n"), write("c.txt", "\n".join(CORPUS))
    assert "whole number" in command("coherence", topics, "--corpus", corpus, flag, "2.5").refusal


@pytest.mark.parametrize("options", [{"chance": "no"}, {"stop_words": True}, {"threads": True}])
def test_options_of_the_wrong_type(options):
    with pytest.raises(InputError, match=next(iter(options))):
        tealeaves.coherence(TOPICS, CORPUS, **options)


def test_printed_bytes_are_no_corpus(write):
    printed = [str(text.replace(" ", "\n").encode()) for text in CORPUS]
    for corpus in (printed, write("c.txt", "\n".join(printed))):
        with pytest.raises(InputError, match="bytes as Python prints"):
            tealeaves.coherence(TOPICS, corpus)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("topic,purity,novelty,focus,drift\n0,.1,.3,.9,.4\n1,.2,.2,.8,.3\n", "figures about"),
        ("theme,best,next,then,last\npets,cat,dog,pet,vet\nsky,sun,moon,star,dusk\n", "header"),
    ],
)
def test_tables_that_hold_no_topics_as_they_stand(write, text, cause):
    with pytest.raises(InputError, match=cause):
        tealeaves.coherence(write("t.csv", text), CORPUS)
