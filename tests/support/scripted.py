"""A deterministic scripted model: in process, or behind Ollama's and OpenAI's HTTP routes."""

import json
import math
import random
import re
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from simkit.llm import Backend, ModelInfo, Reply, Request

SENTENCES = [
    "It costs too much.",
    "The licence is too strict.",
    "This looks really useful.",
    "Nobody has checked the benchmarks.",
    "It only understands English.",
    "I will try it tonight.",
    "It sends private data to a server.",
]


def offered_labels(prompt):
    if words := re.search(r"Answer with one \w+: (.*)\.$", prompt, re.M):
        return re.split(r", | or ", words[1])
    return re.findall(r"^([A-Z])\) ", prompt, re.M)


def instance(schema, rng, root=None):
    root = root or schema
    if "$ref" in schema:
        schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if schema.get("type") == "object":
        return {name: instance(part, rng, root) for name, part in schema["properties"].items()}
    if schema.get("type") == "array":
        size = schema.get("minItems", min(3, schema.get("maxItems", 3)))
        return [instance(schema["items"], rng, root) for _ in range(size)]
    if schema.get("type") in ("integer", "number"):
        return schema.get("minimum", 0)
    return True if schema.get("type") == "boolean" else rng.choice(SENTENCES)


def answer(request):
    """A usable reply that depends only on the request."""
    rng = random.Random(f"{request.prompt} {request.seed}")
    cost = {"prompt_tokens": len(request.prompt.split()), "seconds": 0.01}
    if request.logprobs:
        weights = {label: rng.random() + 0.05 for label in offered_labels(request.prompt)}
        listed = [(label, math.log(w / sum(weights.values()))) for label, w in weights.items()]
        return Reply(max(weights, key=weights.get), output_tokens=1, logprobs=listed, **cost)
    if offered_labels(request.prompt) and not request.schema:
        listed = answer(replace(request, seed=0, logprobs=True)).logprobs
        (text,) = rng.choices([t for t, _ in listed], [math.exp(p) for _, p in listed])
    elif request.schema:
        text = json.dumps(instance(request.schema, rng))
    else:
        text = " ".join(rng.sample(SENTENCES, 2))
    return Reply(text, output_tokens=len(text.split()), **cost)


class ScriptedBackend(Backend):
    """Keeps its `requests`, and answers each with `script(request)`."""

    def __init__(self, script=answer, digest="scripted", concurrency=1):
        self.script, self.requests, self.concurrency = script, [], concurrency
        self.info = ModelInfo("scripted", digest)

    def complete(self, request):
        self.requests.append(request)
        return self.script(request)


class ScriptedServer(ThreadingHTTPServer):
    """Serves the model `tiny` on loopback, and keeps the `bodies` of chat requests.

    `intercept(body)` may return (status, JSON) or (status, JSON, headers) in place of the answer.
    `tools(body)` gives the (name, arguments) of each call to make, where tools are on offer.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.bodies, self.keys, self.delay = [], [], 0
        self.script, self.intercept = answer, lambda body: None
        self.tools = lambda body: []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients that time out or are killed hang up early."""

    def chat(self, path, body):
        self.bodies.append(body)
        time.sleep(self.delay)
        if special := self.intercept(body):
            return special
        options = body.get("options", body)
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        reply = self.script(
            Request(
                body["messages"][-1]["content"],
                max_tokens=options.get("num_predict") or options.get("max_tokens"),
                seed=options.get("seed", 0),
                schema=body.get("format") or schema,
                logprobs=body.get("logprobs", False),
            )
        )
        message = {"role": "assistant", "content": reply.text}
        if body.get("tools"):
            spell = dict if path == "/api/chat" else json.dumps
            message["tool_calls"] = [
                {"id": name, "function": {"name": name, "arguments": spell(arguments)}}
                for name, arguments in self.tools(body)
            ]
        top = [{"token": token, "logprob": p} for token, p in reply.logprobs]
        logprobs = [{**top[0], "top_logprobs": top}] if top else None
        end = "length" if reply.cut else "stop"
        if path == "/api/chat":
            cost = {"prompt_eval_count": reply.prompt_tokens, "eval_count": reply.output_tokens}
            return 200, {"message": message, "logprobs": logprobs, "done_reason": end, **cost}
        choice = {"message": message, "finish_reason": end, "logprobs": {"content": logprobs}}
        usage = {"prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.output_tokens}
        return 200, {"choices": [choice], "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    FIXED = {
        "/api/version": {"version": "0"},
        "/api/tags": {"models": [{"model": "tiny:latest", "digest": "5c21" * 16}]},
        "/api/show": {"model_info": {"general.parameter_count": 1_000_000}},
        "/v1/models": {"data": [{"id": "tiny"}]},
    }

    def do_GET(self):
        self.send(*((200, self.FIXED[self.path]) if self.path in self.FIXED else (404, {})))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.append(self.headers.get("Authorization"))
        if self.path in ("/api/chat", "/v1/chat/completions"):
            self.send(*self.server.chat(self.path, body))
        else:
            self.do_GET()

    def send(self, status, content, headers=None):
        raw = json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(raw), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(raw)

    def log_message(self, *_):
        pass
