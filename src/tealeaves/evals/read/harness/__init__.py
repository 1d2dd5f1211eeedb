"""Read the logs of eval harnesses. Each is a module that defines a `Harness`, and a line here.

Only scores, identifiers and names are taken. A log's configuration, which may hold keys, is not.
"""

from tealeaves.evals.read.harness import (
    deepeval,
    evalplus,
    harbor,
    helm,
    human_eval,
    inspect_ai,
    lighteval,
    lm_eval,
    opencompass,
    promptfoo,
    swe_bench,
    terminal_bench,
)

HARNESSES = (
    helm.HARNESS,
    lighteval.HARNESS,
    lm_eval.HARNESS,
    human_eval.HARNESS,
    harbor.HARNESS,
    inspect_ai.HARNESS,
    evalplus.HARNESS,
    promptfoo.HARNESS,
    terminal_bench.HARNESS,
    swe_bench.HARNESS,
    deepeval.HARNESS,
    opencompass.HARNESS,
)
