"""Tables in, results out, and the files that keep work: projects and models."""

from evframe.files._model import Model, Scaling
from evframe.files._project import Project, load_model, load_project, save_model, save_project
from evframe.files._reader import as_table, parse_table, read_table
from evframe.files._sources import Source, SourceTable, read_sources
from evframe.files._spreadsheet import write_table
from evframe.files._table import Column, ReadOptions, Table

__all__ = [
    "Column",
    "Model",
    "Project",
    "ReadOptions",
    "Scaling",
    "Source",
    "SourceTable",
    "Table",
    "as_table",
    "load_model",
    "load_project",
    "parse_table",
    "read_sources",
    "read_table",
    "save_model",
    "save_project",
    "write_table",
]
