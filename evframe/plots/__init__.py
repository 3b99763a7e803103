"""Plots as plain data, the plots that suit any result, and a matplotlib renderer."""

from evframe.plots._data import Bars, Grid, Image, Line, Listing, Plot, Points
from evframe.plots._generic import interval_plot, mass_map, profile_plot, region_map
from evframe.plots._matplotlib import draw, render
from evframe.plots._plane import Plane
from evframe.plots._scatter import partition_plot
from evframe.plots._theme import DARK, LIGHT, Theme

__all__ = [
    "DARK",
    "LIGHT",
    "Bars",
    "Grid",
    "Image",
    "Line",
    "Listing",
    "Plane",
    "Plot",
    "Points",
    "Theme",
    "draw",
    "interval_plot",
    "mass_map",
    "partition_plot",
    "profile_plot",
    "region_map",
    "render",
]
