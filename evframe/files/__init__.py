"""Tables in, results out, and the files that keep work: projects and models."""

from evframe.archive._files import load_model, load_project, save_model, save_project
from evframe.archive._project import Project
from evframe.model._model import Model
from evframe.prepare._scaling import Scaling
from evframe.tables._reader import as_table, parse_table, read_table
from evframe.tables._sources import Source, SourceTable, read_sources
from evframe.tables._table import Column, ReadOptions, Table
from evframe.tables._writer import write_table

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
