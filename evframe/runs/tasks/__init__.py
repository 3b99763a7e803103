"""One object a task: it reads the target, fits, scores and words the result."""
