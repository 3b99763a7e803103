"""Each job's answer, in the user's own terms."""
