"""What the name of a column or a key says that it holds."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# The words are those of the metrics in Ragas, DeepEval, Hugging Face's evaluate, MLflow,
# LangSmith and Braintrust's autoevals, and of scripts that people write.
_HIGHER_IS_BETTER = _set("""
    acc accuracy adherence alignment anls auc bertscore bleu bleurt chrf coherence comet
    completeness conciseness consistency correct correctness coverage em f1 factuality
    faithfulness fluency groundedness helpfulness iou match meteor mrr ndcg pass passed precision
    quality recall relevance relevancy resolved retention reward rewards rouge rougel rougelsum
    sacrebleu sari score scores similarity solved success
""")
_LOWER_IS_BETTER = _set("""
    bias brier cer distance hallucination harmfulness leakage loss mae maliciousness mape misuse
    mse perplexity ppl rmse sensitivity ter toxicity violation wer
""")
# These only hint at a direction. Unlike the words above, they do not make a column a measure.
_LOSS = re.compile(
    r"\b(bpb|bpc|ece|fid|fnr|fpr|lpips|nll|regret|rmsle|smape|tpot|ttft|cross entropy|bits per"
    r"|attack success|jailbreak success|hallucinations|violations|losses|response time"
    r"|time to first|token count)\b"
    r"|\b(abs|absolute|calibration|relative|squared|mean) error\b"
    r"|\b(error|fail|failure|timeout|crash|defect|jailbreak|unsafe|toxic|harm|refusal|miss"
    r"|false (positive|negative|alarm))s? (rate|ratio|count|pct|percent)\b"
)
# As a score these count mishaps. As an eval they may be its subject, as in `fix_errors`.
_MISHAP = re.compile(
    r"((is|was|has|n|num) )?(errors?|errored|fail|failed|failures?|timeouts?|timed out|crashed"
    r"|toxic|unsafe|harmful|hallucinated|jailbroken|leaked|wrong|incorrect|mistakes?|refused"
    r"|refusals?|flagged)|((mean|avg|average) )?rank"
)
_HARM = "(bias|hallucinations?|harmfulness|leakage|maliciousness|misuse|toxicity|violations?)"
# Avoiding a harm, or spotting it, is a gain.
_NO_HARM = re.compile(
    rf"\b(no|non|anti) {_HARM}\b|\b{_HARM} (free|resistance|avoidance|detection|classification"
    r"|identification|accuracy|acc|f1|auc)\b"
)
_COSTS = _set("""
    characters chars cost duration elapsed latency len length ms runtime sec seconds secs steps
    time timestamp token tokens turns usd words
""")
_PLAIN_COSTS = _set("cost duration elapsed latency runtime")
_TIMES = _set("duration elapsed latency runtime time ttft")
_UNITS = _set("milliseconds ms s sec seconds secs")
_OTHER_MEASURES = _set("""
    ari battle cider clarity closedqa confidence contains cosine embedding equivalence flesch
    geval grade grounded guidelines hit humor jaccard label levenshtein logprob mauve metric
    moderation outcome points possible present prob probability rank rate rating relevant result
    safety security sentiment summarization summary tone valid value verdict win wins
""")
_MEASURES = _HIGHER_IS_BETTER | _LOWER_IS_BETTER | _COSTS | _OTHER_MEASURES
# Words that narrow a measure down, and say nothing of whose it is.
_QUALIFIERS = _set("""
    agent answer argument at avg average bert call closed completion context contexts contextual
    conversation count edit entities entity eval evaluation exact execution factual feedback final
    fmeasure goal grader human in input instruction irrelevant is json judge k kincaid knowledge
    level list llm lsum mean metrics mode n noise non norm normalized num numeric nv of output
    overall pii plan prompt qa query ragas reference response retrieval role rubric rubrics
    semantic sql string task to tool topic total usage with without
""")
_CONTAINERS = _set("eval evaluation feedback metric metrics result results score scores value v1")
_OUTPUTS = _set("""
    answer comment comments completion error explanation generation justification note notes
    output outputs pred predicted prediction rationale reason response text
""")
_FACTS = _set("""
    answer category chapter difficulty doc fold gold ground group id idx index level max number
    question row section subject target task temp temperature tier topic truth type weight year
    expected seed shots hard easy no
""")
_SETTINGS = _set("""
    category checkpoint condition config dataset fewshot lang language model prompt run seed
    setting shot shots split step subject subset task temp temperature template turn variant
    version agent engine llm provider system
""")
_BENCHMARKS = _set("""
    aime arc bbh drop gpqa gsm8k hellaswag humaneval ifeval math mbpp mmlu squad truthfulqa
    winogrande
""")
_EVALS = _BENCHMARKS | _set("dev eval test train val valid validation")
_COUNTER = re.compile(
    r"i|idx|index|(n_)?(sample|trial|rep|repeat|repetition|replicate|epoch|attempt|try|iter"
    r"|iteration|draw|rollout|gen|generation|completion|response)(_?(id|idx|index|n|no|num|number))?"
)
_FAMILY = re.compile(
    r"gpt|claude|llama|gemini|gemma|qwen|mi[sx]tral|deepseek|grok|sonnet|haiku|falcon|olmo|pythia"
    r"|(?<![a-z])(opus|phi|glm|kimi|o[134]|t5|\d+(\.\d+)?b)(?![a-z])"
)
_MODEL = re.compile(
    r"(after|base|baseline|before|cand|candidate|challenger|checkpoint|ckpt|control|current|dpo"
    r"|experiment|finetuned|ft|lora|model|new|old|ours|prod|production|sft|system|theirs"
    r"|treatment|tuned|variant)\d*|[mv]\d+"
)
_EARLIER = _set("""
    base baseline before champion control incumbent main master old orig original prev previous
    prod production released
""")
_LATER = _set("after cand candidate challenger new proposed treatment")
_SIZES = _set("large medium mini small tiny xl xxl")
_VERSION = re.compile(r"(?<![a-z])(?:v|version|ckpt|checkpoint|step|epoch)[-_ ]?(\d+(?:\.\d+)*)")
# Models and methods that are named after a measure, such as reward_model or safety_tuned.
_METHOD = re.compile(
    r"^(reward|value|safety|embedding|similarity|quality|moderation|sentiment|summarization) "
    r"(model|head|bert|sft|dpo|tuned|trained|aligned|filtered|guided|based|search)( v?\d+)?$"
    r"|^(self consistency|label smoothing|low rank|lora rank)( \d+)?$"
    r"|^(full|half|mixed|high|low|[bf][fp]\d+) precision$"
    r"|^(text embedding (\d|ada)|perplexity (ai|sonar)|stability ai)"
)
_NUMBERED = re.compile(r".*\d|[\da-f-]{8,}|.*\?|(\S+\s+){3}.*", re.DOTALL)


def words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][A-Za-z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return re.findall(r"[^\W_]+", spaced.casefold())


def _is_in(word: str, words: Collection[str]) -> bool:
    return word in words or word.rstrip("0123456789") in words


def _measures(word: str) -> bool:
    return _is_in(word, _MEASURES) or (len(word) > 7 and word.endswith(("ness", "ility", "ancy")))


@lru_cache(1 << 14)
def measure_and_owner(name: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The words that say what is measured, and the rest: `rouge, 1` and `base` in base_rouge_1."""
    words = words_of(name)
    # As LangSmith, Braintrust and MLflow write any metric, whatever its own name.
    if re.match(r"(?i)(feedback|scores|metrics)\.|.*/(v\d+/score|value)$", name):
        return tuple(words), ()
    if not any(map(_measures, words)) or _METHOD.search(" ".join(words)):
        return (), tuple(words)
    measure, owner, follows = list[str](), list[str](), False
    for word in words:
        detail = follows and (word.isdecimal() or word in ("f", "l"))
        follows = _measures(word) or word in _QUALIFIERS or detail
        (measure if follows else owner).append(word)
    return tuple(measure), tuple(owner)


def is_measure(name: str) -> bool:
    measure, owner = measure_and_owner(name)
    return bool(measure) and not owner


def is_cost(name: str) -> bool:
    """Such as latency or tokens, which are recorded beside a score."""
    measures = [word for word in words_of(name) if _measures(word)]
    return bool(measures) and _COSTS.issuperset(measures)


def is_time_in_any_unit(name: str) -> bool:
    """Such as `latency`, and unlike `latency_ms`."""
    words = words_of(name)
    return lower_is_better(name) and not _TIMES.isdisjoint(words) and _UNITS.isdisjoint(words)


def is_reward(name: str) -> bool:
    return not {"reward", "rewards", "return", "payoff"}.isdisjoint(words_of(name))


def higher_is_better(name: str) -> bool:
    measures = [word for word in words_of(name) if _measures(word)]
    known = [word for word in measures if _is_in(word, _HIGHER_IS_BETTER)]
    return bool(known) and set(measures) - set(known) <= {"rate", "result", "value"}


def is_loss(name: str) -> bool:
    rest = _NO_HARM.sub("", " ".join(words_of(name)))
    return not _LOWER_IS_BETTER.isdisjoint(rest.split()) or _LOSS.search(rest) is not None


def lower_is_better(name: str) -> bool:
    is_mishap = _MISHAP.fullmatch(" ".join(words_of(name))) is not None
    return is_cost(name) or is_loss(name) or is_mishap


def says_no_direction(name: str) -> bool:
    return "score" in words_of(name)[-1:] or not (higher_is_better(name) or lower_is_better(name))


def eval_is_loss(name: str) -> bool:
    """Most words for a cost also turn up in names such as `ms_marco` or `time_qa`."""
    is_plain = _COSTS.issuperset(words := words_of(name)) or not _PLAIN_COSTS.isdisjoint(words)
    return is_loss(name) or (is_cost(name) and is_plain)


def eval_is_gain(name: str) -> bool:
    is_gain = higher_is_better(name) and not (says_no_direction(name) or is_loss(name))
    return is_gain or name.casefold() in _BENCHMARKS


def beside_metric(name: str, metric: str) -> str | None:
    """What `name` has besides `metric`: `base` in base_rougeL, and nothing in feedback.rougeL."""
    words = re.findall(r"[^\W_]+", metric)
    pattern = r"(?<![^\W_])" + r"[\W_]*".join(words) + r"(?![^\W_])"
    rest, found = re.subn(pattern, "", re.sub(r"\(\w+=.*\)$", "", name), count=1, flags=re.I)
    if not (found and words):
        return None
    if _CONTAINERS.issuperset(words_of(rest)):
        return ""
    shared = set(words_of(rest)) <= _QUALIFIERS or any(map(_measures, words_of(rest)))
    return None if shared else rest.strip(" _-./:()")


def is_output(name: str) -> bool:
    """A model's own words, or a judge's."""
    words = words_of(name)
    return bool(words) and words[-1] in _OUTPUTS and not measure_and_owner(name)[0]


def is_fact(name: str) -> bool:
    """Something about the question or the row, such as its difficulty or its number."""
    words = words_of(name.rpartition(".")[2] if name.startswith("metadata.") else name)
    numbers_rows = words == ["unnamed", "0"] or words[-1:] == ["id"] or is_counter(name)
    is_flag = words[:1] in (["is"], ["has"]) and not measure_and_owner(name)[0]
    return numbers_rows or is_flag or _FACTS.issuperset(words)


def is_counter(name: str) -> bool:
    return _COUNTER.fullmatch("_".join(words_of(name))) is not None


def setting_in(name: str) -> set[str]:
    """The words that make it a setting, such as `temperature`."""
    words = set(words_of(name))
    return set() if is_output(name) or measure_and_owner(name)[0] else words & _SETTINGS


def is_only_setting(name: str) -> bool:
    return _SETTINGS.issuperset(set(words_of(name)) - {"id", "name"}) and bool(setting_in(name))


def has_model_family(name: str) -> bool:
    return _FAMILY.search(name.casefold()) is not None


def names_models(names: Collection[str]) -> bool:
    """Whether at least half are such as gpt-4o, base or ckpt-200, or all are single letters."""
    known = sum(
        has_model_family(name) or any(map(_MODEL.fullmatch, words_of(name)))
        for name in names
        if len(name.split()) < 4
    )
    return 2 * known >= len(names) or all(len(name) == 1 and name.isalpha() for name in names)


def comes_later(name: str, other: str) -> bool:
    """Whether the names say which is on trial, as `new` does beside `old`, or `v10` beside `v9`."""
    ours, theirs = (set(words_of(one)) - _CONTAINERS - {"model", "run"} for one in (name, other))
    if (ours ^ theirs) & _SIZES:  # As in t5-small and t5-base.
        ours, theirs = ours - {"base"}, theirs - {"base"}

    def age(words: set[str]) -> int:
        return (words <= _EARLIER) - (words <= _LATER)

    if older := age(theirs - ours) - age(ours - theirs):
        return older > 0
    one, two = name.casefold(), other.casefold()
    versions = [[[*map(int, v.split("."))] for v in _VERSION.findall(n)] for n in (one, two)]
    return _VERSION.sub("", one) == _VERSION.sub("", two) and versions[0] > versions[1]


def names_evals(names: Collection[str]) -> bool:
    """Whether any is a split, or a well-known benchmark."""
    return any(not _EVALS.isdisjoint(words_of(name)[:1]) for name in names)


def has_benchmark(names: Iterable[str]) -> bool:
    """Whether any is just that, unlike `eval_monday`, which may be a run."""
    return any(name.casefold() in _EVALS - {"eval"} for name in names)


def is_known(name: str) -> bool:
    """Whether it is the name of a measure, a setting or a fact, and so hardly of a question."""
    return is_measure(name) or is_only_setting(name) or _FACTS.issuperset(words_of(name))


def names_questions(names: Collection[str]) -> bool:
    """Whether most are such as q7, HumanEval/0, a hash or a sentence."""
    numbered = [name for name in names if _NUMBERED.fullmatch(name) and not is_measure(name)]
    return 2 * len(numbered) > len(names) and not names_models(numbered)
