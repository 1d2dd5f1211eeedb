"""Each analysis's table for a paper. The marks come from its own verdicts on pairs."""
