"""What a plugin declares, and how plugins are found. Nothing here imports a solver."""

from evframe._parameters import Parameter, ParameterInfo
from evframe.belief import CombinationRule
from evframe.plugin._declarations import (
    API_VERSION,
    Algorithm,
    Dataset,
    DatasetSource,
    Input,
    View,
)
from evframe.plugin._discovery import PluginInfo, Registry, discover
from evframe.plugin._hookspecs import hookimpl

__all__ = [
    "API_VERSION",
    "Algorithm",
    "CombinationRule",
    "Dataset",
    "DatasetSource",
    "Input",
    "Parameter",
    "ParameterInfo",
    "PluginInfo",
    "Registry",
    "View",
    "discover",
    "hookimpl",
]
