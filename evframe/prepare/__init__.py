"""From a table's columns to what an estimator takes."""
