"""Plots as plain data, the plots that suit any result, and a matplotlib renderer."""

from evframe.plots._data import Bars, Grid, Image, Line, Listing, Plot, Points
from evframe.plots._generic import interval_plot, profile_plot
from evframe.plots._matplotlib import draw, render
from evframe.plots._plane import Plane
from evframe.plots._scatter import partition_plot

__all__ = [
    "Bars",
    "Grid",
    "Image",
    "Line",
    "Listing",
    "Plane",
    "Plot",
    "Points",
    "draw",
    "interval_plot",
    "partition_plot",
    "profile_plot",
    "render",
]
