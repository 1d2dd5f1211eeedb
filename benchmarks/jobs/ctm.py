"""The correlated topic model beside topica's, on one thread."""

from benchmarks.fitters import against_peers, topica_ctm
from tealeaves.models.ctm import fit_ctm


def run():
    against_peers("ctm", fit_ctm, [topica_ctm])
