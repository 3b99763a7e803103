"""What estimators share with the layers below. A lazy stub can only name its own package."""

from evframe._parameters import Parameter, check_parameters
from evframe._warnings import muted

__all__ = ["Parameter", "check_parameters", "muted"]
