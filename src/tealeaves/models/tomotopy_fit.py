"""LDA and CTM, from tomotopy.

tomotopy holds the GIL, and its own threads give results that depend on their number. So each fit
has one thread, and a long one runs this module as a process. That is not `multiprocessing`, which
would fork a threaded program or import the user's script again.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from tealeaves.arrays import Ints
from tealeaves.errors import InputError, import_extra
from tealeaves.messages import option
from tealeaves.models.weights import BETA, FIRST_ALPHA, SWEEPS_PER_PRIOR, Weights, burn_in, shares
from tealeaves.progress import Tick

# Fewer draws than this take about as long as starting a process.
_SHORT_DRAWS = 5_000_000
_TICK, _DONE = b".", b"!"


@dataclass(frozen=True)
class Job:
    correlated: bool
    words: Ints
    starts: Ints
    topics: int
    iterations: int
    seed: int


def fit_tomotopy(job: Job, tick: Tick) -> Weights:
    short = len(job.words) * job.iterations < _SHORT_DRAWS and not job.correlated
    return fit_here(job, tick) if short else fit_apart(job, tick)


def fit_here(job: Job, tick: Tick) -> Weights:
    tomotopy = import_extra("tomotopy", "fit")
    if job.correlated:
        model = tomotopy.CTModel(k=job.topics, eta=BETA, seed=job.seed)
        # tomotopy redraws each mixture from flat, by a chain that is too short at its default of
        # 10 steps. Longer chains, run less often, predict far better for the same time.
        model.optim_interval, model.num_beta_samples, model.num_tmn_samples = 20, 30, 1
    else:
        model = tomotopy.LDAModel(k=job.topics, alpha=FIRST_ALPHA, eta=BETA, seed=job.seed)
        model.optim_interval, model.burn_in = SWEEPS_PER_PRIOR, burn_in(job.iterations)
    numerals = np.array([str(word) for word in range(job.words.max() + 1)], object)
    for words in np.split(job.words, job.starts[1:-1]):
        model.add_doc(numerals[words].tolist())
    for _ in range(job.iterations):
        model.train(1, workers=1)
        tick()
    order = np.argsort([int(numeral) for numeral in model.used_vocabs])
    topic_words = np.array([model.get_topic_word_dist(topic) for topic in range(job.topics)])
    mixtures = np.array([document.get_topic_dist() for document in model.docs])
    prior = np.vstack([model.prior_mean, model.prior_cov] if job.correlated else [model.alpha])
    return Weights(shares(topic_words[:, order]), shares(mixtures), prior.astype(float))


def fit_apart(job: Job, tick: Tick) -> Weights:
    """The pickles pass only between this process and its own child."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,  # Ctrl-C is for the parent to act on.
    ) as child:
        assert child.stdin
        assert child.stdout
        try:
            with suppress(BrokenPipeError), child.stdin:
                pickle.dump(vars(job), child.stdin)
            while (sign := child.stdout.read(1)) == _TICK:
                tick()
            if sign == _DONE:
                return Weights(**pickle.load(child.stdout))
        finally:
            child.kill()
    cause = f"a fit of {job.topics:,} topics ended early, with status {child.returncode}"
    remedy = f"If memory ran out, run again with a lower {option('threads')}"
    raise InputError("tomotopy", cause, remedy)


def _serve() -> None:
    def send(data: bytes) -> None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    # Once the parent is gone, the next tick finds no reader.
    with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError):
        weights = fit_here(Job(**pickle.load(sys.stdin.buffer)), lambda: send(_TICK))
        send(_DONE + pickle.dumps(vars(weights)))
    os._exit(0)


if __name__ == "__main__":
    _serve()
