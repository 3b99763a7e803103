"""One object a task: it reads the target, fits, scores and words the result."""

from evframe.tasks._task import Task
from evframe.tasks.classify._classification import Classification
from evframe.tasks.cluster._clustering import Clustering
from evframe.tasks.fuse._fusion import Fusion

TASKS: dict[str, Task] = {task.name: task for task in (Clustering(), Classification(), Fusion())}

__all__ = ["TASKS", "Classification", "Clustering", "Fusion", "Task"]
