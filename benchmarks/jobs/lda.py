"""LDA beside tomotopy's and topica's, on one thread."""

from benchmarks.fitters import against_peers, tomotopy_lda, topica_lda
from tealeaves.models.gibbs import fit_gibbs


def run():
    against_peers("lda", fit_gibbs, [tomotopy_lda, topica_lda])
