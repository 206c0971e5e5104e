"""People, the questions that they answered, and the files that describe them."""

from simkit.studies.people.data.loading import load_task, load_tasks
from simkit.studies.people.data.records import Choice, Example, Person, Question, Task
