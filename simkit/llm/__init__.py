"""One model interface, its back ends and the reply cache."""

from simkit.llm.backend import Backend, ModelInfo, Reply, Request
from simkit.llm.cache import Cache
from simkit.llm.local.networks import Encoder, get_encoder
from simkit.llm.model import Call, Model
from simkit.llm.names import EMBEDDED, QUANTISED, RECOMMENDED, open_model

__all__ = [
    "EMBEDDED",
    "QUANTISED",
    "RECOMMENDED",
    "Backend",
    "Cache",
    "Call",
    "Encoder",
    "Model",
    "ModelInfo",
    "Reply",
    "Request",
    "get_encoder",
    "open_model",
]
