"""One object a task: it reads the target, fits, scores and words the result."""

from evframe.runs.tasks._classification import Classification
from evframe.runs.tasks._clustering import Clustering
from evframe.runs.tasks._fusion import Fusion
from evframe.runs.tasks._task import Task

TASKS: dict[str, Task] = {task.name: task for task in (Clustering(), Classification(), Fusion())}

__all__ = ["TASKS", "Classification", "Clustering", "Fusion", "Task"]
