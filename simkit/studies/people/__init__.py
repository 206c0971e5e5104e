"""The people study: what will this person answer?"""

from simkit.studies.people.params import PeopleParams
from simkit.studies.people.published import PublishedStudy
from simkit.studies.people.study import PeopleStudy
