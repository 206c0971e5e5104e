"""Times the `hf/` engine against transformers' own batching, and llama.cpp with several slots.

Usage: python benchmarks/in_process.py [--cases 1] [--rounds 1] [--slots 8] [--only TEXT]

The work is the stored calls of the quick reaction study. In each round, every contender answers
those of a few new cases: first the comments, then the multiple-choice questions, then the lists.
The engine goes first, and the others write as many tokens as it did. None is held to a schema.
Times are CPU seconds on one thread, so other work on the machine hardly changes their ratios.
"""

import argparse
import secrets
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import torch
import xllamacpp
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    ContinuousBatchingConfig,
    GenerationConfig,
)

import simkit
from simkit.llm import EMBEDDED, Request
from simkit.llm.backend import TOP_K, TOP_P
from simkit.llm.local.gguf_backend import convert
from simkit.llm.local.hardware import best_precision
from simkit.llm.local.hf_backend import BATCH, HFBackend
from simkit.llm.local.hub import model_folder

RUN = Path(__file__).parents[1] / "outputs/reference/reactions-quick"
MODEL = EMBEDDED.removeprefix("hf/")
ENGINE = "simkit's engine"
SAMPLING = {"temperature": 0.8, "top_k": TOP_K, "top_p": TOP_P}


def waves(calls):
    """The requests of each verb, in order of their prompts, which suits every cache of prefixes."""
    calls = calls.drop_duplicates(["prompt", "reply"]).sort_values("prompt")
    for verb in ("write", "choose", "fill"):
        rows = calls[calls["verb"] == verb].itertuples()
        yield [Request(row.prompt, row.output_tokens, 0.8, seed=row.Index) for row in rows]


# Each contender is a function of the prompts' tokens and of how many to write after each.
# It returns how many it wrote.


def padded_batches(model, tokenizer):
    def answer(prompts, lengths):
        inputs = tokenizer.pad({"input_ids": prompts}, padding_side="left", return_tensors="pt")
        longest = max(lengths)  # a padded batch goes on until its last reply ends
        limits = {"min_new_tokens": longest, "max_new_tokens": longest}
        tokens = model.generate(**inputs, **limits, do_sample=True, **SAMPLING)
        return [min(length, tokens.shape[1] - inputs["input_ids"].shape[1]) for length in lengths]

    return answer


def continuous_batches(model, stack):
    settings = GenerationConfig(do_sample=True, eos_token_id=-1, **SAMPLING)
    # Prefixes are shared in whole pages, and the default page is longer than most posts.
    pages = ContinuousBatchingConfig(page_size=16, num_blocks=1024, max_batch_tokens=256)
    manager = stack.enter_context(
        model.continuous_batching_context_manager(settings, continuous_batching_config=pages)
    )

    def answer(prompts, lengths):
        names = [
            manager.add_request(tokens, max_new_tokens=length)
            for tokens, length in zip(prompts, lengths, strict=True)
        ]
        results = {result.request_id: result for result in (manager.get_result() for _ in names)}
        return [len(results[name].generated_tokens) for name in names]

    return answer


def llama_cpp(file, slots):
    params = xllamacpp.CommonParams()
    params.model.path, params.n_parallel, params.n_ctx = str(file), slots, 1024 * slots
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    params.flash_attn_type = type(params.flash_attn_type).LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.cache_ram_mib, params.verbosity, params.warmup = 1024, 1, False
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [secrets.token_hex()]
    server = xllamacpp.Server(params)

    def complete(tokens, length):
        body = {"prompt": tokens, "max_tokens": length, "ignore_eos": True, **SAMPLING}
        return server.handle_completions(body)["usage"]["completion_tokens"]

    def answer(prompts, lengths):
        with ThreadPoolExecutor(slots) as pool:
            return list(pool.map(complete, prompts, lengths))

    return answer


def libraries(tokenizer, slots, stack):
    folder, precision = model_folder(MODEL), best_precision()

    def loaded():
        return AutoModelForCausalLM.from_pretrained(folder, dtype=precision)

    contenders = {
        "transformers, padded batches": padded_batches(loaded(), tokenizer),
        "transformers, continuous batching": continuous_batches(loaded(), stack),
    }
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    half = "BF16" if precision == "bfloat16" else "F16"
    for bits, types in {16: (half, half), 4: ("Q4_0", "Q8_0")}.items():
        convert(folder, folder / "model.safetensors", file := scratch / f"{bits}.gguf", *types)
        for count in slots:
            contenders[f"llama.cpp, {bits} bits, {count} slots"] = llama_cpp(file, count)
    return contenders


def measure(cases, rounds, slots, only):
    """Each contender's CPU seconds in each round, and the calls and tokens of all rounds."""
    torch.set_num_threads(1)
    calls, tokenizer = (
        simkit.load_run(RUN).calls,
        AutoTokenizer.from_pretrained(model_folder(MODEL)),
    )
    seconds, size = defaultdict(lambda: [0.0] * rounds), defaultdict(int)
    with ExitStack() as stack:
        engine = stack.enter_context(closing(HFBackend(MODEL)))
        pool = stack.enter_context(ThreadPoolExecutor(BATCH))
        contenders = libraries(tokenizer, slots, stack)
        contenders = {name: answer for name, answer in contenders.items() if only in name}
        engine.complete(Request("Hello.", 2))
        for answer in contenders.values():
            answer([tokenizer.encode("Hello.")], [2])
        for turn in range(rounds):
            chosen = calls["case"].unique()[turn * cases : (turn + 1) * cases]
            for requests in waves(calls[calls["case"].isin(chosen)]):
                start = time.process_time()
                lengths = [reply.output_tokens for reply in pool.map(engine.complete, requests)]
                seconds[ENGINE][turn] += time.process_time() - start
                chats = [[{"role": "user", "content": request.prompt}] for request in requests]
                prompts = tokenizer.apply_chat_template(chats, add_generation_prompt=True).input_ids
                size["calls"] += len(prompts)
                size["prompt tokens"] += sum(map(len, prompts))
                size["written tokens"] += sum(lengths)
                for name, answer in contenders.items():
                    start = time.process_time()
                    if answer(prompts, lengths) != lengths:
                        raise SystemExit(f"{name} wrote another number of tokens than the engine.")
                    seconds[name][turn] += time.process_time() - start
    return seconds, size


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1, help="in each round")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--slots", type=int, nargs="+", default=[8])
    parser.add_argument("--only", default="", help="the libraries whose row has this text")
    seconds, size = measure(**vars(parser.parse_args()))
    print("| contender | CPU seconds | speed, as a share of the engine's | by round |")
    print("|---|--:|--:|--:|")
    for name, times in seconds.items():
        shares = (
            f"{ours / theirs:.0%}" for ours, theirs in zip(seconds[ENGINE], times, strict=True)
        )
        share = sum(seconds[ENGINE]) / sum(times)
        print(f"| {name} | {sum(times):.1f} | {share:.0%} | {', '.join(shares)} |")
    work = ", ".join(f"{count:,} {name}" for name, count in size.items())
    print(f"\nThe work was {work}. The engine and transformers ran in {best_precision()}.")
