"""Speed, memory and published results, each beside its peer or baseline in the same run."""
