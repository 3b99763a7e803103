"""From probabilities to verdicts whose doubt means what it says."""
