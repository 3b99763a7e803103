"""Checks that a plugin keeps its promises."""

from evframe.testing._plugin import Check, PluginCheckError, check_plugin

__all__ = ["Check", "PluginCheckError", "check_plugin"]
