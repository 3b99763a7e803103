"""Plots as plain data, the plots that suit any result, and a matplotlib renderer."""

from evframe.plots._data import Bars, Grid, Image, Line, Listing, Plot, Points

__all__ = ["Bars", "Grid", "Image", "Line", "Listing", "Plot", "Points"]
