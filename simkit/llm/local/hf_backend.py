"""`hf/NAME`: a model run in this process, on transformers."""

import math
import threading
from typing import TYPE_CHECKING

from simkit.errors import ModelUnavailable
from simkit.llm.backend import Backend, ModelInfo, Reply, Request
from simkit.llm.local.hub import LOADING, model_folder, revision, template_tag

if TYPE_CHECKING:
    from simkit.llm.local.engine import Engine

BATCH, GPU_BATCH = 48, 192


class HFBackend(Backend):
    """Loads its weights at the first call, so a run that is all cached never does."""

    batches = True

    def __init__(self, name: str, *, precision: str = "auto") -> None:
        from safetensors import safe_open

        from simkit.llm.local.hardware import best_device, best_precision

        self.folder = model_folder(name)
        self.precision = best_precision() if precision == "auto" else precision
        self.concurrency = GPU_BATCH if best_device() == "cuda" else BATCH
        parameters = 0
        for file in self.folder.glob("*.safetensors"):
            with safe_open(file, "np") as weights:
                shapes = (weights.get_slice(key).get_shape() for key in weights.keys())  # noqa: SIM118
                parameters += sum(map(math.prod, shapes))
        digest = f"{revision(self.folder)}{template_tag(self.folder)}-{self.precision}"
        self.info = ModelInfo(f"hf/{name}", digest, parameters)
        self._lock = threading.Lock()
        self._engine: Engine | None = None
        self._closed = False

    def complete(self, request: Request) -> Reply:
        with self._lock:
            if self._closed:
                raise ModelUnavailable(f"{self.info.name} has been closed. Open it again.")
            if self._engine is None:
                with LOADING:
                    from simkit.llm.local.engine import Engine

                    self._engine = Engine(self.folder, self.precision)
            reply = self._engine.submit(request)
        return reply.result()

    def close(self) -> None:
        with self._lock:
            if self._engine is not None:
                self._engine.close()
            self._engine, self._closed = None, True
