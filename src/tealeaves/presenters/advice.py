"""What to do after comparing one candidate with its baseline."""

from tealeaves.estimates import undone_leads
from tealeaves.evals.compare import CompareResult
from tealeaves.evals.missing import blanks_remedy
from tealeaves.messages import option, plural
from tealeaves.presenters import stopping
from tealeaves.presenters.columns import score_name
from tealeaves.presenters.eval_pages import scale_advice
from tealeaves.report.numbers import Precision
from tealeaves.stats.power import POWER


def next_step(result: CompareResult, number: Precision) -> str:
    row, gate = result.overall, {} if result.gate is None else result.gate.row(0, named=True)
    if text := stopping.next_step(result):
        return text
    if row["se"] is None:
        lack = "questions" if (result.pairs["questions"] < 2).any() else "clusters"
        return f"the models share too few {lack} to measure the noise. Run both on the same ones."
    if blanks_decide(result) and not gate.get("passed"):
        # A requirement counts the candidate's blanks, whatever their cause.
        remedy = "Fill them in." if gate else blanks_remedy()
        return f"the blank scores leave this open, and more questions may not help. {remedy}"
    if gate.get("incomplete"):
        return (
            "run both models on everything in these files, or leave out what need not be checked."
        )
    if gate.get("each_met") is False:
        return "read the questions that moved in the parts that are clearly worse."
    if gate.get("at_least_met") is False:
        return (
            "improve the score or, if it is already good enough, add questions to show that. "
            f"{stopping.adding_safely()}"
        )
    if gate.get("require") == "not-worse" and not gate["require_met"] and result.verdict == "worse":
        loss = -result.criteria.sign * row["difference"]
        if loss < gate["margin"]:
            return (
                "the loss seen is within the margin, but the true one could be larger. More "
                f"questions may settle that. {stopping.adding_safely()}"
            )
    if result.verdict == "equivalent":
        parts = (part for part in (result.pairs, result.slices) if part is not None)
        if any("worse" in part["verdict"] for part in parts):
            return "decide whether the parts that are clearly worse matter to you."
        return "choose on other grounds, such as cost or speed."
    if result.verdict != "not resolved":
        return "this needs no more data. Read the questions that moved, to see what changed."
    if gate.get("passed"):
        return (
            "the requirement is met, and needs no more data. "
            f"{_as_sentence(_to_settle(result, number))}"
        )
    return _to_settle(result, number)


def blanks_decide(result: CompareResult) -> bool:
    """Whether blanks, more than chance, keep one candidate from a verdict."""
    row, step = result.overall, result.next_steps.row(0, named=True)
    if row["verdict"] != "not resolved" or not step.get("from_blanks") or row["se"] is None:
        return False
    swamped = 2 * step["from_blanks"] > row["ci_high"] - row["ci_low"]
    return bool(swamped or undone_leads(result.overall_pairs).height)


def _hides_moves(result: CompareResult) -> bool:
    """A median of pass/fail scores stays put while many questions move."""
    statistics = [each.scores.statistic for each in result.details.values()]
    return any(one and not one.formula for one in statistics) and bool(result.moved.height)


def _as_sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def _to_settle(result: CompareResult, number: Precision) -> str:
    row, step = result.overall, result.next_steps.row(0, named=True)
    if len(result.details) == 1:
        (details,) = result.details.values()
        if details.fills_little_of_its_scale:
            return scale_advice(details)
    if step["detectable"] is None and not row["se"] and _hides_moves(result):
        return (
            f"no one question would change this gap in {score_name(result.overall_pairs)}, which "
            f"may hide a difference. Compare the means too, without {option('statistic')}."
        )
    if step["detectable"] is None and not row["se"]:
        return (
            "the gap is the same on every question so far, but rare ones could differ. Add "
            f"questions, or check the inputs. {stopping.adding_safely()}"
        )
    text = "this is too little data to detect any gap reliably."
    if step["detectable"] is not None:
        text = (
            f"either model could still be better. This much data detects a true gap of "
            f"{number.gap(step['detectable'])}, {POWER:.0%} of the time."
        )
    if step.get("labels") is not None:
        labels = plural(step["labels"], "answer")
        text += (
            f" To detect {number.gap(step['difference'])}, have people label {labels} of each "
            "model, drawn at random."
        )
    elif step["questions"] is not None and step["questions"] > row["questions"]:
        questions = plural(step["questions"], "question")
        text += f" To detect {number.gap(step['difference'])}, use {questions}"
        if step["samples"] is not None:
            text += f", or {plural(step['samples'], 'sample')} of each of these."
        else:
            text += "." if row["se_prediction"] is None else "; more samples alone cannot do it."
        text += f" {stopping.adding_safely(step['questions'])}"
    elif step["questions"] is None and row.get("se_run"):
        text += " To detect much less, add training runs."
    if result.options["margin"] is None:
        example = ""
        if number.unit.is_percent:
            example = f" ({1 / number.unit.factor:g} is 1 point)"
        text += (
            f" To test whether the gap is too small to matter, give {option('margin')}{example}."
        )
    return text
