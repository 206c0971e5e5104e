"""An announcement and the reaction that it drew, which the reaction and thread studies read."""

import hashlib
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from simkit.io.records import Count, Date, Id, Number, Record, Text, Whole, format_up_to, lower

SENTIMENTS = ("positive", "mixed", "negative")
MAX_OBJECTIONS = 5
MAJORITY = 0.7
# Format 2 added `correction.earlier`. A case without it is still written as format 1.
CASE_FORMAT = 2

Sentiment = Annotated[Literal["positive", "mixed", "negative"], BeforeValidator(lower)]
Share = Annotated[Number, Field(ge=0, le=1)]


class Stimulus(Record):
    """An announcement as a predictor of the reaction study sees it, without its reaction.

    Attributes:
        title: The announcement's title.
        text: Its text.
        audience: Who reads it.
        platform: Where it is posted.
        topic: What it is about.
        date: When it is posted, if that is known.
    """

    title: str = ""
    text: str
    audience: str = "The general public"
    platform: str = ""
    topic: str = ""
    date: Date | None = None


class Stances(Record):
    """How many top-level comments took each side."""

    for_: Count = Field(0, alias="for")
    against: Count = 0
    neutral: Count = 0

    @property
    def sentiment(self) -> str:
        """The side that holds at least 70% of for + against, else mixed."""
        sided = self.for_ + self.against
        if sided and self.for_ / sided >= MAJORITY:
            return "positive"
        return "negative" if sided and self.against / sided >= MAJORITY else "mixed"

    @property
    def support(self) -> float | None:
        """The share in favour, among those who took a side. It is None where nobody did."""
        sided = self.for_ + self.against
        return self.for_ / sided if sided else None

    @property
    def polarization(self) -> float | None:
        """0 where all agree, 1 for an even split, None where nobody took a side."""
        sided = self.for_ + self.against
        return 2 * min(self.for_, self.against) / sided if sided else None


class Truth(Record):
    """How the public reacted. None is unknown; empty `objections` means that none was raised."""

    sentiment: Sentiment | None = None
    objections: Annotated[tuple[Text, ...], Field(max_length=MAX_OBJECTIONS)] | None = None
    magnitude: Number | None = None
    upvote_ratio: Share | None = None
    polarization: Share | None = None
    stances: Stances | None = None

    @property
    def support(self) -> float | None:
        """The share in favour, which only `stances` can give."""
        return self.stances.support if self.stances else None

    @model_validator(mode="after")
    def _follows_from_stances(self) -> Self:
        if all(value is None for name, value in self if name != "upvote_ratio"):
            raise ValueError("empty. Give sentiment, objections, magnitude or polarization.")
        if self.stances is None:
            return self
        sentiment, polarization = self.stances.sentiment, self.stances.polarization
        if self.sentiment not in (None, sentiment):
            raise ValueError(
                f"sentiment: found {self.sentiment}, but the stances give {sentiment}. Correct one."
            )
        if self.polarization is not None and (
            polarization is None or abs(self.polarization - polarization) > 0.051
        ):
            follows = "none" if polarization is None else f"{polarization:.3f}"
            raise ValueError(
                f"polarization: found {self.polarization}, but the stances give {follows}. "
                "Correct one."
            )
        object.__setattr__(self, "sentiment", sentiment)
        if self.polarization is None:
            object.__setattr__(self, "polarization", polarization)
        return self


class EarlierReview(Record):
    """A review that a later one followed, with the `reaction` as its author left it."""

    by: Text
    date: Date | None = None
    note: str = ""
    reaction: Truth | None = None


class Correction(Record):
    """Who last reviewed a case's `reaction`, what it first `was`, and the `earlier` reviews."""

    by: Text
    date: Date | None = None
    note: str = ""
    was: Truth | None = None
    earlier: tuple[EarlierReview, ...] | None = None


class Announcement(Record):
    """A case whose reaction is not known."""

    format: Annotated[Whole, format_up_to(CASE_FORMAT)] = 1
    id: Id
    title: str = ""
    date: Date | None = None
    platform: Annotated[str, BeforeValidator(lower)] = ""
    topic: str = ""
    kind: Annotated[Literal["announcement", "discussion"], BeforeValidator(lower)] = "announcement"
    audience: str = Stimulus.model_fields["audience"].default
    source: str = ""
    cluster: Id | Literal[""] = ""
    stimulus: Text

    def as_stimulus(self) -> Stimulus:
        """The case without its reaction, id or link."""
        shown = self.model_dump(include={"title", "audience", "platform", "topic", "date"})
        return Stimulus(text=" ".join(self.stimulus.split()), **shown)

    @property
    def subject(self) -> str:
        """What it is about, in a line."""
        return self.title or " ".join(self.stimulus.split()[:30])

    @property
    def digest(self) -> str:
        """A hash of the content, whatever the layout of the file."""
        content = self.model_dump_json(by_alias=True, exclude_defaults=True)
        return hashlib.sha256(content.encode()).hexdigest()[:16]


class Case(Announcement):
    """A case of the reaction study: an announcement and the reaction that it drew.

    It has the fields of a case's YAML file, which `cases/case_01_template.yaml` explains.

    Attributes:
        id: Its name.
        stimulus: The announcement's text.
        reaction: The truth, which predictors never see.
        labelled_by: Who or what labelled the reaction.
        correction: The last review of its labels, if there was one.
    """

    reaction: Truth
    labelled_by: str = ""
    correction: Correction | None = None

    @property
    def truth(self) -> Truth:
        return self.reaction

    @property
    def corrected(self) -> bool:
        """Whether a review changed its labels. One that only confirmed them does not count."""
        return self.correction is not None and self.correction.was != self.reaction

    @property
    def versions(self) -> dict[str, Truth]:
        """Its labels by the digest that it had: now, and before each review that is on record."""
        versions, last = {self.digest: self.reaction}, self.correction
        if last and last.was:
            before: dict[str, Any] = {"reaction": last.was, "correction": None, "format": 1}
            versions[self.model_copy(update=before).digest] = last.was
            for at, review in enumerate(reviews := last.earlier or ()):
                signed = review.model_dump(exclude={"reaction"}) | {"earlier": reviews[:at] or None}
                before = {"reaction": review.reaction, "correction": last.model_copy(update=signed)}
                then = self.model_copy(update=before | {"format": CASE_FORMAT if at else 1})
                versions[then.digest] = then.reaction
        return versions
