"""The models behind the metrics, in two profiles, with what they say of each comment cached."""

import base64
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from simkit.errors import InputError, ModelUnavailable, suggest
from simkit.llm.cache import Cache, cache_key
from simkit.llm.local.encoder import DEFAULT_ENCODER, MAX_TOKENS
from simkit.llm.local.networks import Classifier, Encoded, Network, TokenEncoder
from simkit.studies.threads.metrics import heads
from simkit.studies.threads.metrics.catalogue import METRICS, select
from simkit.studies.threads.metrics.detoxify import Toxicity, UnbiasedToxicity
from simkit.studies.threads.metrics.repetition import self_bertscore

Odds = dict[str, float]
Pair = tuple[str, str]


def _not_public() -> Network:
    raise ModelUnavailable("MiroBench's checkpoint for it is not public.")


_SHARED = partial(TokenEncoder, DEFAULT_ENCODER, MAX_TOKENS)

PROFILES: dict[str, dict[str, Callable[[], Network]]] = {
    "fast": {
        **dict.fromkeys(["embeddings", "bertscore", *heads.SIGNALS], _SHARED),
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
    },
}


def tag_of(profile: str) -> str:
    """What a table of scores carries. Tables with different tags are never compared."""
    if profile not in PROFILES:
        raise InputError(f"instruments: unknown profile '{profile}'. {suggest(profile, PROFILES)}")
    return f"fast-{heads.digest()}" if profile == "fast" else profile


@dataclass
class Readings:
    """What the instruments said. `odds` are by signal, and then by text, or by pair of texts."""

    vectors: dict[str, np.ndarray] = field(default_factory=dict)
    odds: dict[str, dict[Any, Odds]] = field(default_factory=dict)
    bertscores: dict[tuple[str, ...], float] = field(default_factory=dict)


class Instruments:
    """Opens the models that `metrics` need, and no others. One that cannot be had is an error."""

    def __init__(
        self,
        profile: str = "fast",
        metrics: Iterable[str] | None = None,
        leave_out: Iterable[str] = (),
    ) -> None:
        self.profile, self.tag = profile, tag_of(profile)
        self.metrics = select(metrics, leave_out)
        self.networks: dict[str, Any] = {}
        opened: dict[object, Network] = {}
        problems = []
        for signal in dict.fromkeys(filter(None, (METRICS[m].signal for m in self.metrics))):
            opener = PROFILES[profile][signal]
            try:
                self.networks[signal] = opened[opener] = opened.get(opener) or opener()
            except ModelUnavailable as error:
                other = "" if profile == "fast" else " Or use the `fast` instruments."
                problems.append(
                    f"The {profile} instrument for {signal} cannot load. {error} To go on without "
                    f"its metrics, pass `--leave-out {signal}`, or add {signal} to `leave_out` in "
                    f"the params.{other}"
                )
        if problems:
            raise ModelUnavailable("\n".join(problems))
        self._cache = Cache() if self.networks else None
        self._cut: dict[Network, set[int]] = {network: set() for network in opened.values()}

    def name_for(self, metric: str) -> str:
        """The instrument behind a metric."""
        if not (signal := METRICS[metric].signal):
            return "count"
        name = self.networks[signal].name.rpartition("/")[2]
        return f"{name} + {self.tag} head" if self._is_head(signal) else name

    def describe(self) -> dict[str, Any]:
        """What a manifest records."""
        models = {s: {"name": n.name, "digest": n.digest} for s, n in self.networks.items()}
        return {"tag": self.tag, "metrics": self.metrics, "models": models}

    def cut_notes(self) -> list[str]:
        """How many of the comments read so far were too long for each model."""
        return [
            f"{network.name.rpartition('/')[2]} reads {network.max_tokens} tokens of a comment, "
            f"and {len(cut):,} comments were longer."
            for network, cut in self._cut.items()
            if cut
        ]

    def _is_head(self, signal: str) -> bool:
        return self.profile == "fast" and signal in heads.SIGNALS

    def read(self, threads: Sequence[Sequence[str]], pairs: Sequence[Pair]) -> Readings:
        """Reads each thread's comments, and each pair of a text and a reply to it."""
        found = Readings()
        texts = list(dict.fromkeys(text for thread in threads for text in thread))
        encoded: dict[str, Encoded] = {}
        if "bertscore" in self.networks:
            found.bertscores = self._bertscores(threads, encoded)
        headed = list(filter(self._is_head, self.networks))
        if signal := next((s for s in ("embeddings", *headed) if s in self.networks), None):
            reusable = encoded if self.networks[signal] is self.networks.get("bertscore") else {}
            answered = [parent for parent, _ in pairs]
            found.vectors = self._vectors(self.networks[signal], [*texts, *answered], reusable)
        for signal, network in self.networks.items():
            if signal in headed:
                items: Sequence[Any] = pairs if signal == "disagreement" else texts
                odds = heads.predict(signal, items, found.vectors)
                found.odds[signal] = dict(zip(items, odds, strict=True))
            elif isinstance(network, Classifier):
                found.odds[signal] = self._cached(network, "odds", texts, network.classify)
        for network, cut in self._cut.items():
            long = [text for text in texts if len(text.encode()) >= network.max_tokens - 2]
            flags = self._cached(network, "too long", long, network.too_long)
            cut.update(hash(text) for text in long if flags[text])
        return found

    def _bertscores(
        self, threads: Sequence[Sequence[str]], encoded: dict[str, Encoded]
    ) -> dict[tuple[str, ...], float]:
        """Token vectors are too large to store, so it is each thread's score that is cached."""
        network = self.networks["bertscore"]

        def score(new: list[tuple[str, ...]]) -> list[float]:
            texts = list(dict.fromkeys(text for thread in new for text in thread))
            encoded.update(zip(texts, network.encode(texts), strict=True))
            return [self_bertscore([encoded[text].tokens for text in thread]) for thread in new]

        return self._cached(network, "bertscore", [tuple(t) for t in threads if len(t) > 1], score)

    def _vectors(
        self, network: TokenEncoder, texts: Sequence[str], encoded: dict[str, Encoded]
    ) -> dict[str, np.ndarray]:
        """For each text, its mean token at each of `heads.LAYERS`. The last is its embedding."""

        def pack(new: list[str]) -> list[str]:
            rest = [text for text in new if text not in encoded]
            known = encoded | dict(zip(rest, network.encode(rest) if rest else [], strict=True))
            layers = (known[text].layers[list(heads.LAYERS)].astype("<f2") for text in new)
            return [base64.b64encode(each.tobytes()).decode() for each in layers]

        packed = self._cached(network, f"layers {heads.LAYERS}", texts, pack)
        return {
            text: np.frombuffer(base64.b64decode(value), "<f2").reshape(len(heads.LAYERS), -1)
            for text, value in packed.items()
        }

    def _cached(
        self, network: Network, kind: str, items: Sequence[Any], work: Callable[[list], list]
    ) -> dict[Any, Any]:
        assert self._cache
        keys = {item: cache_key(network.digest, network.max_tokens, kind, item) for item in items}
        found = {item: self._cache.get(key) for item, key in keys.items()}
        if new := [item for item, value in found.items() if value is None]:
            found.update(zip(new, work(new), strict=True))
            self._cache.put({keys[item]: found[item] for item in new})
        return found
