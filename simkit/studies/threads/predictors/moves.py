"""What a planned comment sets out to do, and the words with which it may begin."""

from dataclasses import dataclass

from simkit.io.threads import Traits


@dataclass(frozen=True)
class Move:
    """`brief` completes "The comment ...". `openers` are pipe-delimited."""

    brief: str
    openers: str


REMARK = Move(
    "is dry and offhand, and brings up one side detail",
    "I ran|I got|I tried|I switched to|I get|I just|I use|Mine|My|The|It|It's|You need|For|Just|"
    "There's no|Most|They|Probably|Also|Use|Some|Even|With|In|Only|People|A|So|Not|Still|Depends|"
    "Last time|Half|Unless|Sounds like|That's|Too",
)
QUESTION = Move(
    "is one curt question",
    "What|What's|How|How much|Does|Is|Why|Did you|Any|Which|Are|Where|Do you|So|What about",
)
STORY = Move(
    "tells what happened when its writer tried something like it",
    "I tried|Last week I|I had|When I|I spent|I ran|I bought|A while ago I|I was",
)
STANCES = {
    "agree": Move(
        "is dry and offhand, and adds a detail that backs it up",
        "Yeah|Yes|Same|Yep|This|I think|I had|I got|I saw|It's|The|It|Just|They|Even|Plus",
    ),
    "disagree": Move(
        "bluntly disagrees",
        "No|Nope|Not really|But|That's not|I doubt|Except|Nah|Nobody|You don't|It's not|They don't",
    ),
}
_TONES = {
    "gratitude": Move("says thanks", "Thanks|Thank you|Thanks for|Oh thanks|Cheers"),
    "admiration joy love excitement pride relief": Move(
        "is delighted", "Nice|Cool|Great|Awesome|Wow|Love|Looks|Very|Amazing|Good"
    ),
    "amusement": Move("makes a joke", "Lol|Haha|lol|Imagine"),
    "anger annoyance disgust": Move("is annoyed and rude", "Ugh|Stop|Seriously|Another|Damn"),
    "disappointment sadness grief remorse embarrassment fear nervousness": Move(
        "is disappointed", "Sadly|Too bad|Unfortunately|Sorry|Shame"
    ),
    "disapproval": STANCES["disagree"],
    "approval": STANCES["agree"],
    "confusion": Move("is puzzled", "Not sure|I don't get|No idea|Wait|Hmm"),
    "optimism desire caring": Move("hopes for something", "I hope|Hopefully|I wish|Would be"),
    "surprise realization": Move("is surprised", "Oh|Huh|Wow|Turns out|Funny how"),
}
TONES = {emotion: move for emotions, move in _TONES.items() for emotion in emotions.split()}


def move_for(traits: Traits, stance: bool, tone: bool) -> Move:
    """One thing to do, since a small model cannot follow two. The rarest trait decides."""
    if tone and traits.story:
        return STORY
    if tone and traits.emotion in TONES:
        return TONES[traits.emotion]
    if tone and traits.asks:
        return QUESTION
    return STANCES.get(traits.stance, REMARK) if stance else REMARK
