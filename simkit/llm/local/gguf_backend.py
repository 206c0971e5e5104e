"""`gguf/NAME`: a quantised model on llama.cpp, with no server to install."""

import json
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from llguidance import LLMatcher

from simkit.errors import ModelUnavailable, TrialFailed
from simkit.llm.backend import (
    COMPACT_JSON,
    LISTED_TOKENS,
    TOP_K,
    TOP_P,
    Backend,
    Continuation,
    ModelInfo,
    Reply,
    Request,
)
from simkit.llm.local.hub import file_hash
from simkit.llm.local.quantise import quantised_file, require_llama_cpp
from simkit.llm.local.template import TODAY, for_llama_cpp
from simkit.settings import resolve

WORKER = Path(__file__).with_name("llama_worker.py")


class GGUFBackend(Backend):
    """Runs a `.gguf` file, or a SmolLM2 model from Hugging Face, which it converts once.

    It loads the weights at the first call, so a run that is all cached never does.
    """

    def __init__(self, name: str, *, context_tokens: int) -> None:
        from gguf import GGUFReader

        own_file = name.lower().endswith(".gguf")
        self.file = resolve(name) if own_file else quantised_file(name)
        try:
            reader = GGUFReader(self.file)
            parameters = sum(int(tensor.n_elements) for tensor in reader.tensors)
        except (OSError, ValueError, LookupError) as error:
            fix = "Check the path and the file." if own_file else "Delete it, and run again."
            raise ModelUnavailable(f"{self.file} is not a GGUF model ({error}). {fix}") from None
        template = reader.get_field("tokenizer.chat_template")
        self._template = for_llama_cpp(template.contents()) if template else ""
        digest = file_hash(self.file) if own_file else self.file.stem
        digest += f"-{TODAY:%Y%m%d}" if self._template else ""
        self.info = ModelInfo(f"gguf/{name}", digest, parameters)
        self.context_tokens = context_tokens
        self._lock = threading.Lock()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._worker: subprocess.Popen[bytes] | None = None

    def complete(self, request: Request) -> Reply:
        with self._lock:
            answer = self._exchange(_body(request))
        if "choices" not in answer:
            error = answer.get("error", answer)
            too_long = error.get("type") == "exceed_context_size_error"
            fix = " Shorten the text, or raise `context_tokens`." if too_long else ""
            raise TrialFailed(f"llama.cpp refused the request: {error.get('message')}.{fix}")
        choice, usage, timings = answer["choices"][0], answer["usage"], answer["timings"]
        cut = choice["finish_reason"] == "length"
        if cut and usage["completion_tokens"] < request.max_tokens:
            raise TrialFailed(
                f"The prompt ({usage['prompt_tokens']} tokens) and its reply do not fit the "
                "model's context. Shorten the text, or raise `context_tokens`."
            )
        tokens = (choice.get("logprobs") or {}).get("content") or [{}]
        message = choice.get("message") or {"content": choice["text"]}
        return Reply(
            text=message.get("content") or "",
            prompt_tokens=usage["prompt_tokens"],
            output_tokens=usage["completion_tokens"],
            seconds=(timings["prompt_ms"] + timings["predicted_ms"]) / 1000,
            cut=cut,
            thought=bool(message.get("reasoning_content")),
            logprobs=[(t["token"], t["logprob"]) for t in tokens[0].get("top_logprobs", [])],
        )

    def _exchange(self, body: dict[str, Any]) -> dict[str, Any]:
        if self._log.closed:
            raise ModelUnavailable(f"{self.info.name} has been closed. Open it again.")
        self._worker = worker = self._worker or subprocess.Popen(
            [sys.executable, "-P", WORKER, self.file, str(self.context_tokens), self._template],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,  # Ctrl-C is for this process to handle
        )
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(json.dumps(body).encode() + b"\n")
            worker.stdin.flush()
            return json.loads(worker.stdout.readline())
        except (OSError, ValueError):
            self._stop()
            require_llama_cpp()
            self._log.seek(0)
            said = " ".join(self._log.read().decode(errors="replace").split())[-400:]
            raise ModelUnavailable(
                f"llama.cpp stopped (exit code {worker.returncode}) on {self.file}: {said} "
                "Check the file and the free memory, or name an ollama/ or hf/ model."
            ) from None
        except KeyboardInterrupt:
            self._stop()  # or its reply would be taken for the next request's
            raise

    def _stop(self) -> None:
        if worker := self._worker:
            self._worker = None
            with suppress(OSError), worker:
                worker.kill()

    def close(self) -> None:
        with self._lock:
            self._stop()
            self._log.close()


def _body(request: Request) -> dict[str, Any]:
    body: dict[str, Any] = {
        "max_tokens": request.max_tokens,
        "temperature": request.temperature,
        "top_k": TOP_K,
        "top_p": TOP_P,
        "min_p": 0,
        "samplers": ["top_k", "temperature", "top_p"],
        "seed": request.seed % (2**32 - 1),  # the largest 32-bit seed means "at random"
        "stop": list(request.stop),
    }
    if isinstance(request, Continuation):
        body["prompt"] = request.text
    else:
        body["messages"] = [{"role": "user", "content": request.prompt}]
        body["chat_template_kwargs"] = {"enable_thinking": False}
    if request.logprobs:
        body |= {"logprobs": True, "top_logprobs": LISTED_TOKENS}
    if request.schema:
        # llguidance, as in hf/: llama.cpp's own grammars spend tokens on indentation.
        schema = json.dumps(request.schema | {"x-guidance": COMPACT_JSON})
        if problem := LLMatcher.validate_grammar(LLMatcher.grammar_from_json_schema(schema)):
            # llama.cpp would only log this, and write without the grammar.
            raise TrialFailed(f"The schema cannot be enforced: {problem}")
        body["grammar"] = f"%llguidance {{}}\nstart: %json {schema}"
    return body
