"""Loopback servers that answer as hosted services are reported to."""

import json
import random
import re
from urllib.parse import urlsplit

from simkit.llm import Request
from support.scripted import ScriptedServer, _Handler, answer

THINKING = 300


def refusal(message, status=400, **more):
    return status, {"error": {"message": message, **more}}


class _HostedHandler(_Handler):
    def do_GET(self):
        self.send(*self.server.listing())

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        self.send(*self.server.post(self.path, self.headers, body))


class Hosted(ScriptedServer):
    """A service with no quirks. A subclass may `refuse` a body, or `alter` the choice made."""

    base, thinking = "/v1", 0

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _HostedHandler
        self.billed = 0

    def listing(self):
        return 200, {"data": [{"id": "tiny"}]}

    def refuse(self, body):
        return None

    def alter(self, choice):
        return None

    def post(self, path, headers, body):
        if headers.get("Authorization") != "Bearer secret":
            return refusal("Who are you?", 401)
        if body["model"] != "tiny":
            return refusal("No such model.", 404)
        return self.intercept(body) or self.refuse(body) or self.completion(body)

    def completion(self, body):
        prompt = body["messages"][-1]["content"]
        told = re.search(r"in this schema: (.*)$", prompt)
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        schema = schema or (told and json.loads(told[1]))
        limit = body.get("max_tokens") or body.get("max_completion_tokens") or 10**6
        seed = body.get("seed", len(self.bodies))
        reply = answer(Request(prompt, limit, 0, seed, (), schema, body.get("logprobs", False)))
        top = [{"token": token, "logprob": p} for token, p in reply.logprobs]
        choice = {"message": {"content": reply.text}, "finish_reason": "stop"}
        choice["logprobs"] = {"content": [{"top_logprobs": top}]} if top else None
        if limit <= self.thinking:
            choice = {"message": {"content": ""}, "finish_reason": "length"}
        self.alter(choice)
        hidden = min(limit, self.thinking)
        usage = {"prompt_tokens": reply.prompt_tokens}
        usage["completion_tokens"] = hidden + reply.output_tokens * (limit > hidden)
        self.billed += sum(usage.values())
        usage["completion_tokens_details"] = {"reasoning_tokens": hidden}
        return 200, {"choices": [choice], "usage": usage}


class Reasoning(Hosted):
    thinking = THINKING

    def refuse(self, body):
        if "max_tokens" in body:
            return refusal("'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        if body.get("temperature", 1) != 1:
            return refusal("Unsupported value: 'temperature'. Only the default (1) is supported.")
        if "logprobs" in body:
            return refusal("You are not allowed to request logprobs from this model", 403)
        if body.get("max_completion_tokens") == 1:
            return refusal("Could not finish the message, for the output limit was reached.")
        return None


class Claude(Hosted):
    def listing(self):
        return refusal("Invalid bearer token", 401)

    def refuse(self, body):
        if {"temperature", "top_p"} <= body.keys():
            return refusal("`temperature` and `top_p` cannot both be specified for this model.")
        ignored = ("logprobs", "seed", "response_format")
        return self.completion({key: value for key, value in body.items() if key not in ignored})


class Gemini(Hosted):
    base = "/v1beta/openai/"

    def listing(self):
        return 200, {"data": [{"id": "models/tiny"}]}

    def refuse(self, body):
        unknown = [f'Unknown name "{name}"' for name in ("seed", "logprobs") if name in body]
        return unknown and (400, [refusal("\n".join(unknown))[1]])


class Azure(Hosted):
    base = "/openai/v1"

    def listing(self):
        return 200, {"data": [{"id": "gpt-4o"}]}

    def refuse(self, body):
        too_many = body.get("top_logprobs", 0) > 5
        return too_many and refusal("Invalid value for 'top_logprobs': must be at most 5.")


class ClassicAzure(Azure):
    base = "/openai/deployments/tiny/chat/completions?api-version=2024-10-21"

    def post(self, path, headers, body):
        if headers.get("api-key") != "secret":
            return refusal("Access denied.", 401)
        if urlsplit(path) != urlsplit(self.base):
            return refusal("No such deployment.", 404, code="DeploymentNotFound")
        return self.refuse(body) or self.completion(body)


class DeepSeek(Hosted):
    def refuse(self, body):
        schema = body.get("response_format", {}).get("type") == "json_schema"
        return schema and refusal("This response_format type is unavailable now")

    def alter(self, choice):
        for each in (choice["logprobs"] or {"content": []})["content"]:
            for token in each["top_logprobs"]:
                token["logprob"] = 0 if token["token"] == choice["message"]["content"] else -9999


class InParts(Hosted):
    def alter(self, choice):
        thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
        said = {"type": "text", "text": f"[THINK]Hm.[/THINK]{choice['message']['content']}"}
        choice["message"]["content"] = [thought, said]
        for each in (choice["logprobs"] or {"content": []})["content"]:
            del each["top_logprobs"][1:]


class Capricious(Hosted):
    """Refuses some optional fields, in words that name none of them, or the wrong one."""

    FIELDS = ("max_tokens", "temperature", "top_p", "seed", "logprobs", "response_format", "stop")
    WORDS = ("Das geht leider nicht.", "E_1047", "stop right there", "seed, top_p or so")

    def __init__(self, seed=0):
        super().__init__()
        rng = random.Random(seed)
        self.unwanted = set(rng.sample(self.FIELDS, rng.randint(1, 4)))
        self.said = refusal(rng.choice(self.WORDS), rng.choice([200, 400, 403, 404, 422, 500]))

    def refuse(self, body):
        return self.unwanted & body.keys() and self.said


SERVICES = [Reasoning, Claude, Gemini, Azure, ClassicAzure, DeepSeek, InParts, Capricious]
