"""The methods that ``MassFunction`` and ``MassArray`` share."""
