"""From the columns of a table to what an estimator takes."""
