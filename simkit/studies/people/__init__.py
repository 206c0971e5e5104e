"""The people study: its parameters, and the steps from tasks to results."""

from simkit.studies.people.params import PeopleParams
from simkit.studies.people.published import PublishedStudy
from simkit.studies.people.study import PeopleStudy

__all__ = ["PeopleParams", "PeopleStudy", "PublishedStudy"]
