"""LDA beside tomotopy's and topica's, on one thread."""

from benchmarks.fitters import against_peers, tomotopy_lda, topica_lda
from tealeaves.models.gibbs import fit_gibbs


def run():
    # On short texts, NPMI differs more between seeds than between libraries.
    against_peers("lda", fit_gibbs, [tomotopy_lda, topica_lda], short_text_seeds=5)
