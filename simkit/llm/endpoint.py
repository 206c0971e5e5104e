"""The address and key of an OpenAI-compatible endpoint, from the settings."""

from dataclasses import dataclass, field

import httpx

from simkit.errors import ModelUnavailable
from simkit.settings import setting

AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")


@dataclass(frozen=True)
class Endpoint:
    """`prefix` begins the names of its settings. `query` goes with every request."""

    prefix: str
    url: str
    query: httpx.QueryParams = field(repr=False)
    key: str = field(repr=False)

    @classmethod
    def of(cls, service: str, model: str) -> "Endpoint":
        """The service `openai.groq` has the settings OPENAI_GROQ_BASE_URL and _API_KEY."""
        prefix = service.upper().replace(".", "_")
        given, key = setting(f"{prefix}_BASE_URL") or "", setting(f"{prefix}_API_KEY") or ""
        if not (key.isascii() and key.isprintable()):
            raise ModelUnavailable(f"{prefix}_API_KEY holds an invalid character. Paste it again.")
        try:
            url = httpx.URL(given if "://" in given else f"http://{given}")
        except httpx.InvalidURL:
            url = httpx.URL()
        if not url.host:
            raise ModelUnavailable(
                f"{service}/ models need an address. Set {prefix}_BASE_URL, in the environment or "
                "in .env, to something like http://127.0.0.1:8000/v1."
            )
        path = url.path.rstrip("/").removesuffix("/chat/completions")
        if path in ("", "/openai") and "api-version" in url.params:
            path = f"/openai/deployments/{model}"
        elif not path and url.host.endswith(AZURE_HOSTS):
            path = "/openai/v1"
        return cls(prefix, str(url.copy_with(path=path, query=None)).rstrip("/"), url.params, key)

    @property
    def is_deployment(self) -> bool:
        """Whether the address itself names the model, as Azure's classic ones do."""
        return "/deployments/" in self.url

    @property
    def headers(self) -> dict[str, str]:
        names = {"Authorization": f"Bearer {self.key}"}
        if "/openai/" in self.url:  # Azure reads a key from a header of its own
            names["api-key"] = self.key
        return names if self.key else {}

    def redacted(self, text: str) -> str:
        for secret in filter(None, [self.key, self.query.get("key"), self.query.get("api-key")]):
            text = text.replace(secret, "[key]")
        return text[:400]
