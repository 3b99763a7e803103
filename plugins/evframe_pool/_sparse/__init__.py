"""A linear model of the columns that are too wide for the members: texts, and many categories."""
