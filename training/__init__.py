"""What `blend` and the kinds of topic learn from. None of it is in the wheel."""
