"""The tasks by name."""

from feint.protocol.errors import InputError, listing
from feint.tasks.base import Task
from feint.tasks.classification import Classification
from feint.tasks.question_answering import QuestionAnswering

TASKS: dict[str, Task] = {task.name: task for task in (Classification(), QuestionAnswering())}


def find_task(name: str) -> Task:
    name = QuestionAnswering.name if name == "qa" else name
    if name not in TASKS:
        raise InputError(f"--task {name!r} is unknown; choose from {listing(TASKS)}")
    return TASKS[name]
