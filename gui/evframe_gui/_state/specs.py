"""From the panels to a ``RunSpec``, and back; and a remedy as a change to the panels."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from evframe import Remedy
from evframe._frontend import ACCEPTED, TASKS
from evframe.files import Project, Table
from evframe.plugin import Algorithm
from evframe.runs import RunSpec
from evframe_gui._state.document import SINGLE_ROLES, TIES, Document

_OPTIONS = ("scale", "missing", "seed", "folds", "status_rule", "missing_codes")
_KINDS = ("categories", "orders", "text")
_JOB_OPTIONS = (*_KINDS, "risk")
_TASK_OPTIONS = (
    *TIES, "per_class", "assurance", "within", "above", "source", "answer", "layout", "answers",
    "order",
)  # fmt: skip


def reading_spec(document: Document) -> RunSpec:
    """What the user has said of the columns, whatever the method."""
    settings, roles = document.project.settings, document.project.roles
    return RunSpec(
        "",
        job=True,
        id=document.column("id"),
        target=document.column("target"),
        labels=document.column("labels"),
        ignore=[name for name, role in roles.items() if role == "ignored"],
        **{name: settings[name] for name in (*_KINDS, "missing_codes") if name in settings},
    )


def spec_of(document: Document, algorithm: Algorithm) -> RunSpec:
    """The run that the panels describe. It gets only the inputs that the method takes."""
    project, task = document.project, TASKS[algorithm.task]
    job = document.as_job or "job" not in task.settings
    takes_labels = any(entry.kind.endswith("labels") for entry in algorithm.inputs)
    labelled = takes_labels or "row_labels" in task.settings
    keywords = {entry.keyword for entry in algorithm.inputs}
    heeded = task.settings | {option.name for option in task.options}
    names = (*_OPTIONS, *((*_JOB_OPTIONS, *heeded.intersection(_TASK_OPTIONS)) if job else ()))
    options = {name: project.settings[name] for name in names if name in project.settings}
    if options.get("missing", "keep") == "keep":
        options["missing"] = "keep" if job else "refuse"
    # A job picks the columns itself, and says why it leaves any out, unless it is overruled.
    overruled = any(
        p.left_out and project.roles.get(n) == "feature" for n, p in document.profiles.items()
    )
    if job and not overruled:
        options["ignore"] = [n for n, role in project.roles.items() if role == "ignored"]
        options["ignore"] += [] if labelled else document.columns("labels")
        options["ignore"] += [n for tie in TIES if tie not in heeded for n in document.columns(tie)]
    else:
        options["features"] = document.columns("feature")
    target, row_labels = document.column("target"), dict(project.row_labels if labelled else {})
    if target and "target" in task.required:
        decided = document.decided(target).items()
        row_labels |= {row: (text,) for row, text in decided if not text.startswith(ACCEPTED)}
    given = document.parameters(algorithm.name)
    return RunSpec(
        algorithm.name,
        {**algorithm.recommended, **given} if job else given,
        job=job,
        id=document.column("id"),
        target=target,
        labels=document.column("labels") if labelled else None,
        row_labels=row_labels,
        inputs={k: v for k, v in project.inputs.items() if k in keywords and len(v)},
        **options,
    )


def project_for(table: Table, spec: RunSpec) -> Project:
    """A project whose panels describe ``spec``."""
    roles: dict[str, Any] = dict.fromkeys(spec.ignore, "ignored")
    if spec.features is not None and spec.source is None:
        roles = {name: "feature" if name in spec.features else "ignored" for name in table.names}
    for role in SINGLE_ROLES:
        if name := getattr(spec, role):
            roles |= {c.name: "ignored" for c in table if c.role == role} | {name: role}
    settings = {
        name: getattr(spec, name) for name in (*_OPTIONS, *_JOB_OPTIONS, *_TASK_OPTIONS, "job")
    }
    settings |= {"algorithm": spec.algorithm, "parameters": {spec.algorithm: dict(spec.parameters)}}
    return Project(
        table=table, roles=roles, row_labels=spec.row_labels, inputs=spec.inputs, settings=settings
    )


def needs_the_user(remedy: Remedy) -> bool:
    return None in (*remedy.spec.values(), *remedy.options.values(), *remedy.parameters.values())


def apply_to(document: Document, algorithm: str, remedy: Remedy) -> None:
    """Its parameters and its fields of the spec, as one undo step."""
    settings, roles = dict(document.project.settings), document.project.roles
    for name, value in remedy.spec.items():
        if name == "ignore":
            roles = document.with_role(value, "ignored")
        elif name in (*SINGLE_ROLES, "truth"):
            roles = document.with_role([value], "target" if name == "truth" else name)
        else:
            settings[name] = merged(settings.get(name), value)
    if remedy.parameters:
        own = {**document.parameters(algorithm), **remedy.parameters}
        settings["parameters"] = {**settings.get("parameters", {}), algorithm: own}
    document.edit(remedy.title.lower(), roles=roles, settings=settings)


def merged(old: Any, new: Any) -> Any:
    """Lists and mappings add to what is there."""
    if isinstance(new, Mapping):
        return {
            **(old or {}),
            **{key: merged((old or {}).get(key), value) for key, value in new.items()},
        }
    return [*dict.fromkeys([*(old or ()), *new])] if isinstance(new, list | tuple) else new
