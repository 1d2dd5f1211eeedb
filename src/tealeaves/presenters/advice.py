"""What to do after comparing one candidate with its baseline."""

from tealeaves.evals.compare import CompareResult
from tealeaves.messages import option, plural
from tealeaves.presenters import stopping
from tealeaves.report.numbers import Precision
from tealeaves.stats.power import POWER


def next_step(result: CompareResult, number: Precision) -> str:
    row, gate = result.overall, {} if result.gate is None else result.gate.row(0, named=True)
    if text := stopping.next_step(result):
        return text
    if row["se"] is None:
        lack = "questions" if (result.pairs["questions"] < 2).any() else "clusters"
        return f"the models share too few {lack} to estimate an error. Run both on the same ones."
    if gate.get("incomplete"):
        return "run both models on everything given, or give only what is to be checked."
    if gate.get("each_met") is False:
        return "read the questions that moved in the parts that are worse."
    if gate.get("at_least_met") is False:
        return (
            "the score must improve, or more questions must narrow its interval. "
            f"{stopping.adding_safely()}"
        )
    if result.verdict == "equivalent":
        return "choose on other grounds, such as cost or speed."
    if result.verdict != "not resolved":
        return "this needs no more data. Read the questions that moved, to see what changed."
    return _to_resolve(result, number)


def _to_resolve(result: CompareResult, number: Precision) -> str:
    row, step = result.overall, result.next_steps.row(0, named=True)
    if step["detectable"] is None and not row["se"]:
        return (
            "no question shows any noise, but rare ones could. Add questions, or check the "
            f"inputs. {stopping.adding_safely()}"
        )
    size = "no difference"
    if step["detectable"] is not None:
        size = f"a difference of {number(step['detectable'])}"
    text = f"this design detects {size} ({POWER:.0%} power)."
    if step.get("labels") is not None:
        labels = plural(step["labels"], "answer")
        text += (
            f" To detect {number(step['difference'])}, have people label {labels} of each "
            "model, drawn at random."
        )
    elif step["questions"] is not None and step["questions"] > row["questions"]:
        questions = plural(step["questions"], "question")
        text += f" To detect {number(step['difference'])}, use {questions}"
        if step["samples"] is not None:
            text += f", or {plural(step['samples'], 'sample')} of each of these."
        else:
            text += "." if row["se_prediction"] is None else "; more samples alone cannot do it."
        text += f" {stopping.adding_safely(step['questions'])}"
    elif step["questions"] is None and row.get("se_run"):
        text += " To detect much less, add training runs."
    if result.options["margin"] is None:
        text += f" To show that the difference is too small to matter, give {option('margin')}."
    return text
