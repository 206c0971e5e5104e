"""The models behind the metrics, in two profiles, with what they say of each comment cached."""

import base64
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from simkit.errors import InputError, ModelUnavailable, suggest
from simkit.llm.local.networks import (
    DEFAULT_ENCODER,
    MAX_TOKENS,
    Classifier,
    Encoded,
    Network,
    TokenEncoder,
    unit,
)
from simkit.studies.threads.metrics import classifiers
from simkit.studies.threads.metrics.catalogue import METRICS, OFFENCE, SENSE, select
from simkit.studies.threads.metrics.classifiers import LAYERS, Toxicity, UnbiasedToxicity, spans
from simkit.studies.threads.metrics.formulas import self_bertscore
from simkit.studies.threads.metrics.sense import halves

Probabilities = dict[str, float]
Pair = tuple[str, str]

# The offence classifier averages a passage's tokens, so a long one would dilute an insult.
OFFENCE_TOKENS = 48
BY_DETOXIFY = "Toxicity was scored by Detoxify"
BY_OURS = "The offence metrics were scored by simkit's own offence classifier"


def _not_public() -> Network:
    raise ModelUnavailable("MiroBench's checkpoint for it is not public.")


_SHARED = partial(TokenEncoder, DEFAULT_ENCODER, MAX_TOKENS)

PROFILES: dict[str, dict[str, Callable[[], Network]]] = {
    "fast": {
        **dict.fromkeys(["embeddings", "bertscore", OFFENCE, SENSE, *classifiers.SIGNALS], _SHARED),
        "detoxify": Toxicity,
    },
    "mirobench": {
        "embeddings": partial(TokenEncoder, "sentence-transformers/all-mpnet-base-v2", MAX_TOKENS),
        "bertscore": partial(TokenEncoder, "microsoft/deberta-xlarge-mnli", layer=40),
        "emotion": partial(Classifier, "SamLowe/roberta-base-go_emotions"),
        "politeness": partial(Classifier, "Intel/polite-guard"),
        "story": partial(Classifier, "mariaantoniak/storyseeker"),
        "disagreement": _not_public,
        "detoxify": UnbiasedToxicity,
        OFFENCE: _SHARED,
        SENSE: _SHARED,
    },
}


def tag_of(profile: str) -> str:
    """What a table of scores carries. Tables with different tags are never compared."""
    if profile not in PROFILES:
        raise InputError(f"instruments: unknown profile '{profile}'. {suggest(profile, PROFILES)}")
    return f"fast-{classifiers.digest()}" if profile == "fast" else profile


@dataclass
class Readings:
    """The scoring models' output. `probabilities` are by signal, and then by text or pair."""

    vectors: dict[str, np.ndarray] = field(default_factory=dict)
    probabilities: dict[str, dict[Any, Probabilities]] = field(default_factory=dict)
    bertscores: dict[tuple[str, ...], float] = field(default_factory=dict)
    # Sense has the same encoder in every profile, so it keeps its own `vectors`.
    sense: "Readings | None" = None

    def embeddings(self, texts: Sequence[str]) -> np.ndarray:
        """A unit vector for each of these texts, which must have been read."""
        return unit(np.array([self.vectors[text][-1] for text in texts], dtype=float))


class Instruments:
    """Opens the models that `metrics` need, and no others.

    One that cannot be had is an error, except that the `fast` profile puts the offence classifier
    and its metrics in Detoxify's place. `without_detoxify` then says why. Turn `stand_in` off
    where the scores must meet stored ones.
    """

    def __init__(
        self,
        profile: str = "fast",
        metrics: Iterable[str] | None = None,
        leave_out: Iterable[str] = (),
        stand_in: bool = True,
    ) -> None:
        self.profile, self.tag = profile, tag_of(profile)
        self.metrics = select(metrics, leave_out)
        self.networks: dict[str, Any] = {}
        opened: dict[object, Network] = {}
        problems, self.without_detoxify = [], ""
        signals = list(dict.fromkeys(filter(None, (METRICS[m].signal for m in self.metrics))))
        for signal in signals:
            opener = PROFILES[profile][signal]
            try:
                self.networks[signal] = opened[opener] = opened.get(opener) or opener()
            except ModelUnavailable as error:
                if stand_in and (profile, signal) == ("fast", "detoxify"):
                    self.without_detoxify = str(error)
                    self.metrics = select([*self.metrics, OFFENCE], [signal])
                    signals.append(OFFENCE)
                    continue
                other = "" if profile == "fast" else " Or set `instruments` to `fast`."
                problems.append(
                    f"The {profile} scoring model for {signal} cannot load. {error} To go on "
                    f"without its metrics, pass `--leave-out {signal}`, or add {signal} to "
                    f"`leave_out` in the params.{other}"
                )
        if problems:
            raise ModelUnavailable("\n".join(problems))
        self._cut: dict[Network, set[int]] = {network: set() for network in opened.values()}

    def name_for(self, metric: str) -> str:
        """The scoring model behind a metric."""
        if not (signal := METRICS[metric].signal):
            return "count"
        name = self.networks[signal].name.rpartition("/")[2]
        if signal in classifiers.APART:
            return f"{name} + {signal}-{classifiers.digest(signal)} head"
        return f"{name} + {self.tag} head" if self._is_linear(signal) else name

    def describe(self) -> dict[str, Any]:
        """What a manifest records."""
        models = {s: {"name": n.name, "digest": n.digest} for s, n in self.networks.items()}
        for signal in models.keys() & classifiers.APART:
            models[signal]["head"] = classifiers.digest(signal)
        return {"tag": self.tag, "metrics": self.metrics, "models": models}

    def toxicity_notes(self) -> list[str]:
        """Which model scored toxicity, and why, if it was not the first choice."""
        notes = []
        if detoxify := self.networks.get("detoxify"):
            notes.append(f"{BY_DETOXIFY} ({detoxify.name}).")
        if OFFENCE in self.networks:
            why = self.without_detoxify and f" Detoxify cannot load: {self.without_detoxify}"
            notes.append(f"{BY_OURS}, whose scale is not Detoxify's.{why}")
        return notes

    def cut_notes(self) -> list[str]:
        """How many of the comments read so far were too long for each model."""
        return [
            f"{network.name.rpartition('/')[2]} reads {network.max_tokens} tokens of a comment, "
            f"and {len(cut):,} comments were longer."
            for network, cut in self._cut.items()
            if cut
        ]

    def _is_linear(self, signal: str) -> bool:
        return self.profile == "fast" and signal in classifiers.SIGNALS

    def read(self, threads: Sequence[Sequence[str]], pairs: Sequence[Pair]) -> Readings:
        """Reads each thread's comments, and each pair of a text and a reply to it."""
        readings = Readings()
        texts = list(dict.fromkeys(text for thread in threads for text in thread))
        encoded: dict[str, Encoded] = {}
        if "bertscore" in self.networks:
            readings.bertscores = self._bertscores(threads, encoded)
        linear = list(filter(self._is_linear, self.networks))
        if signal := next((s for s in ("embeddings", *linear) if s in self.networks), None):
            reusable = encoded if self.networks[signal] is self.networks.get("bertscore") else {}
            answered = [parent for parent, _ in pairs]
            readings.vectors = self._vectors(self.networks[signal], [*texts, *answered], reusable)
        for signal, network in self.networks.items():
            if signal in linear:
                items: Sequence[Any] = pairs if signal == "disagreement" else texts
                probabilities = classifiers.predict(signal, items, readings.vectors)
                readings.probabilities[signal] = dict(zip(items, probabilities, strict=True))
            elif signal == SENSE:
                readings.sense = self._sense(network, texts, [parent for parent, _ in pairs])
            elif self._reads_whole(signal):
                readings.probabilities[signal] = self._by_passage(network, texts)
            elif isinstance(network, Classifier):
                readings.probabilities[signal] = network.cached("odds", texts, network.classify)
        for network in {n for s, n in self.networks.items() if not self._reads_whole(s)}:
            long = [text for text in texts if len(text.encode()) >= network.max_tokens - 2]
            flags = network.cached("too long", long, network.too_long)
            self._cut[network].update(hash(text) for text in long if flags[text])
        return readings

    def _sense(self, network: Any, texts: Sequence[str], answered: Sequence[str]) -> Readings:
        """The vectors of the texts, and how likely each that is long enough is to be intact."""
        long = list(filter(halves, texts))
        parts = [half for text in long for half in halves(text)]
        vectors = self._vectors(network, [*texts, *answered, *parts], {})
        intact = classifiers.predict(SENSE, long, vectors)
        return Readings(vectors, {SENSE: dict(zip(long, intact, strict=True))})

    def _reads_whole(self, signal: str) -> bool:
        """The `mirobench` profile cuts a long comment, as MiroBench does."""
        return signal == OFFENCE or (self.profile, signal) == ("fast", "detoxify")

    def _by_passage(self, network: Any, texts: Sequence[str]) -> dict[str, Probabilities]:
        """Detoxify's or the offence classifier's probabilities, for each text's worst passage."""
        is_linear = isinstance(network, TokenEncoder)
        size = OFFENCE_TOKENS if is_linear else network.max_tokens - 2
        long = [text for text in texts if len(text.encode()) > size]
        cuts = network.cached(
            f"passages {size}", long, lambda new: spans(new, network.parts[0], size)
        )
        parts = {text: [text[a:b] for a, b in cuts.get(text, [(0, None)])] for text in texts}
        every = list(dict.fromkeys(part for split in parts.values() for part in split))
        if is_linear:
            read = classifiers.predict(OFFENCE, every, self._vectors(network, every, {}))
            probabilities = {
                part: {OFFENCE: p[OFFENCE]} for part, p in zip(every, read, strict=True)
            }
        else:
            probabilities = network.cached("odds", every, network.classify)
        return {
            text: _worst([probabilities[part] for part in split]) for text, split in parts.items()
        }

    def _bertscores(
        self, threads: Sequence[Sequence[str]], encoded: dict[str, Encoded]
    ) -> dict[tuple[str, ...], float]:
        """Token vectors are too large to store, so it is each thread's score that is cached."""
        network = self.networks["bertscore"]

        def score(new: list[tuple[str, ...]]) -> list[float]:
            texts = list(dict.fromkeys(text for thread in new for text in thread))
            encoded.update(zip(texts, network.encode(texts), strict=True))
            return [self_bertscore([encoded[text].tokens for text in thread]) for thread in new]

        return network.cached("bertscore", [tuple(t) for t in threads if len(t) > 1], score)

    def _vectors(
        self, network: TokenEncoder, texts: Sequence[str], encoded: dict[str, Encoded]
    ) -> dict[str, np.ndarray]:
        """For each text, its mean token at each of `LAYERS`. The last is its embedding."""

        def pack(new: list[str]) -> list[str]:
            rest = [text for text in new if text not in encoded]
            known = encoded | dict(zip(rest, network.encode(rest) if rest else [], strict=True))
            layers = (known[text].layers[list(LAYERS)].astype("<f2") for text in new)
            return [base64.b64encode(means.tobytes()).decode() for means in layers]

        packed = network.cached(f"layers {LAYERS}", texts, pack)
        return {
            text: np.frombuffer(base64.b64decode(value), "<f2").reshape(len(LAYERS), -1)
            for text, value in packed.items()
        }


def _worst(passages: Sequence[Probabilities]) -> Probabilities:
    """Each class's highest probability: a comment is as toxic as its worst passage."""
    return {name: max(passage[name] for passage in passages) for name in passages[0]}
