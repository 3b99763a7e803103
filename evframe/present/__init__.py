"""A result for people: findings, reports and exports."""
