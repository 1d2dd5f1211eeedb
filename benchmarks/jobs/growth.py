"""Whether time and memory grow faster than the job does. Writes about 6 GB of input."""

import gzip
import shutil
from collections import Counter

import numpy as np

from benchmarks.results import results_file
from benchmarks.timing import generated, measure, tealeaves
from benchmarks.topics import TOPICS, tokenised_file

OTHERS = ("tws_npmi_dice", "rss_npmi_cosine", "intrusion")


def copies(path, count):
    with path.open("wb") as out:
        for _ in range(count):
            with tokenised_file().open("rb") as text:
                shutil.copyfileobj(text, out)


def opening(size):
    with tokenised_file().open("rb") as text:
        return text.read(size).rsplit(b" ", 1)[0].replace(b"\n", b" ")


def tiny_documents(path):
    text = np.frombuffer(opening(400_000_000), np.uint8).copy()
    ends = np.flatnonzero(text == ord(" "))[5::6][:10_000_000]
    text[ends] = ord("\n")
    path.write_bytes(text[: ends[-1]].data)


def compressed(path):
    path.write_bytes(gzip.compress(tokenised_file().read_bytes(), 1))


def common_words():
    counts = Counter(opening(100_000_000).decode().split())
    return [word for word, _ in counts.most_common(50_100)[100:]]


def many_topics(path):
    dealt = np.random.default_rng(0).permutation(common_words() * 2).reshape(-1, 10)
    path.write_text("\n".join(map(" ".join, dealt)), encoding="utf-8")


def shaped(*options, models=1, runs=1, topics=50, words=10):
    """Scoring and its page, on so little text that the topics' shape is what takes the time."""

    def write(path):
        random, pool = np.random.default_rng(0), np.array(common_words()[:5000])
        rows = [
            f"m{model},{run},{topic},{' '.join(random.choice(pool, words, replace=False))}"
            for model, run, topic in np.ndindex(models, runs, topics)
        ]
        path.write_text("\n".join(["model,run,topic,words", *rows]), encoding="utf-8")

    def short_text(path):
        with tokenised_file().open("rb") as text:
            path.write_bytes(b"".join(text.readlines(5_000_000)))

    table = generated(f"topics-{models}x{runs}x{topics}x{words}.csv", write)
    page = table.with_suffix(".html")
    corpus = generated("short.txt", short_text)
    return coherence(corpus, table, "--top", str(words), "--html", page, *options)


def coherence(corpus, topics=TOPICS, *options):
    return tealeaves("coherence", topics, "--corpus", corpus, "--tokenizer", "whitespace", *options)


def run():
    one_document = generated("one.txt", lambda path: path.write_bytes(opening(100_000_000)))
    groups = [
        {
            "`coherence`, five measures, 150 topics, 66.6M tokens": coherence(tokenised_file()),
            "… ten times the corpus": coherence(
                generated("x10.txt", lambda path: copies(path, 10))
            ),
            "… 10,000 topics of 50,000 words": coherence(
                tokenised_file(), generated("many-topics.txt", many_topics)
            ),
            "… one document of 100 MB": coherence(one_document),
            "… ten million documents of 6 tokens": coherence(generated("tiny.txt", tiny_documents)),
            "… the corpus as one gzip file": coherence(generated("tokens.txt.gz", compressed)),
        },
        {
            "`coherence --html`, 5 topics of 100 words": shaped(topics=5, words=100),
            "… of 1,000 words: 100 times the pairs": shaped(topics=5, words=1000),
        },
        {
            "`coherence --html`, 500 topics": shaped(topics=500),
            "… 5,000 topics": shaped(topics=5000),
            "… 10 models of 50 topics": shaped(models=10),
            "… 100 models: 110 times the pairs of models": shaped(models=100),
            "… 2 models of 5 runs": shaped(models=2, runs=5),
            "… 2 models of 50 runs": shaped(models=2, runs=50),
        },
        {
            f"`coherence`, {', '.join(OTHERS)}, {topics} topics of {words} words": shaped(
                *(f"--measure={name}" for name in OTHERS), topics=topics, words=words
            )
            for topics, words in ((50, 10), (500, 10), (50, 100))
        },
        {
            f"{label} million rows": tealeaves("noise", results_file(1000, questions, "parquet"))
            for label, questions in (("`noise`, Parquet, 10", 10_000), ("… 100", 100_000))
        },
    ]
    print("| Job | Time | Memory | Against the first |\n|---|---|---|---|")
    for jobs in groups:
        first = None
        for label, job in jobs.items():
            seconds, megabytes = min(measure(job) for _ in range(2))
            first = first or (seconds, megabytes)
            ratios = f"{seconds / first[0]:.1f}x, {megabytes / first[1]:.2f}x"
            print(f"| {label} | {seconds:.3g} s | {megabytes:,.0f} MB | {ratios} |", flush=True)
