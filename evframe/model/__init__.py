"""The fitted pipeline: a preparation, an estimator and a judge."""
