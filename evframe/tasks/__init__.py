"""One object a task: it reads the target, fits, scores and words the result."""

from evframe.tasks._task import Task
from evframe.tasks.classify._classification import Classify
from evframe.tasks.cluster._clustering import Cluster
from evframe.tasks.fuse._fusion import Fuse
from evframe.tasks.regress._regression import Regress

TASKS: dict[str, Task] = {task.name: task for task in (Cluster(), Classify(), Regress(), Fuse())}
