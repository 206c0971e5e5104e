"""Downloading a SmolLM2 model and converting it, once, to a 4-bit GGUF file for llama.cpp."""

import json
import re
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from simkit.errors import ModelUnavailable
from simkit.llm.local.hub import download_file, settings_folder
from simkit.progress import progress
from simkit.settings import user_cache

# Part of the digest: change it whenever `convert` would write other numbers.
QUANTISATION = "q4_0"


def _home(name: str) -> Path:
    return user_cache() / "gguf" / re.sub(r"[^\w.-]", "--", name)


def converted(name: str) -> Path | None:
    """The model's GGUF file, if it has been made. This never uses the network."""
    return min(_home(name).glob(f"*-{QUANTISATION}.gguf"), default=None)


def require_llama_cpp() -> None:
    """Raises unless llama.cpp loads in a new process, where torch has not lent it its libraries."""
    tried = subprocess.run([sys.executable, "-Pc", "import xllamacpp"], capture_output=True)
    if tried.returncode:
        said = tried.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        fix = "Install libgomp1 (libgomp on Fedora)" if "libgomp" in said else "Reinstall xllamacpp"
        raise ModelUnavailable(
            f"llama.cpp cannot be loaded ({said or f'exit code {tried.returncode}'}). {fix}, or "
            "name an ollama/ or hf/ model."
        )


def quantised_file(name: str) -> Path:
    """The model's GGUF file, made if need be. Its stem is the revision and the quantisation."""
    if file := converted(name):
        return file
    require_llama_cpp()
    folder, home = settings_folder(name), _home(name)
    _check_supported(name, folder)
    try:
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / "lock"):
            if file := converted(name):  # another process made it while this one waited
                return file
            weights, download = folder / "model.safetensors", home / f"{folder.name}.download"
            if not weights.exists():
                weights = download_file(name, folder.name, weights.name, download)
            convert(folder, weights, unfinished := home / "unfinished")
            file = unfinished.replace(home / f"{folder.name}-{QUANTISATION}.gguf")
            download.unlink(missing_ok=True)
            return file
    except OSError as error:
        raise ModelUnavailable(
            f"{name} could not be converted in {home} ({error}). "
            "Free some disk space, or set XDG_CACHE_HOME to another folder."
        ) from None


def _check_supported(name: str, folder: Path) -> None:
    """Another architecture or tokenizer might convert without an error, and answer wrongly."""
    file = folder / "config.json"
    config = json.loads(file.read_bytes()) if file.exists() else {}
    # transformers 5 gathers `rope_theta` and `rope_scaling` under `rope_parameters`.
    rope = config.get("rope_scaling") or config.get("rope_parameters", {}).get("rope_type")
    kind = (config.get("model_type"), config.get("vocab_size"), rope or "default")
    if kind != ("llama", 49152, "default"):
        raise ModelUnavailable(
            f"gguf/ converts only SmolLM2 models, and {name} is not one. "
            "Download a GGUF file of it, and name that: gguf/PATH.gguf."
        )


def convert(
    folder: Path, weights: Path, target: Path, layers: str = "Q4_0", embeddings: str = "Q8_0"
) -> None:
    """Writes the model as a GGUF file, with those types of weights.

    It follows llama.cpp's own converter, which is not published as a package.
    """
    import gguf
    from safetensors import safe_open

    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])

    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType["CONTROL" if t in special else "NORMAL"] for t in tokens]
    )
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    with safe_open(weights, "pt") as file:
        keys = file.keys()
    with progress("Converting the model to 4 bits", len(keys)) as advance:
        for key in keys:
            with safe_open(weights, "pt") as file:  # reopened, so that what was read leaves memory
                values = file.get_tensor(key).float().numpy()
            if "q_proj" in key or "k_proj" in key:  # llama.cpp interleaves the rotary halves
                halves = values.reshape(-1, 2, head_size // 2, values.shape[1])
                values = halves.swapaxes(1, 2).reshape(values.shape)
            bits = "F32" if values.ndim == 1 else layers if ".layers." in key else embeddings
            kind = gguf.GGMLQuantizationType[bits]
            name = names.get_name(key, try_suffixes=[".weight"]) or key
            writer.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)
            advance(1)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
