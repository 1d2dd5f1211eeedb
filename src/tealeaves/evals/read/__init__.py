"""Read question-level scores, from tables, harness logs and arrays, into one layout."""
