"""Invented threads, and slow, obvious versions of the thread metrics."""

import json
import math
import random
import re
from collections import Counter
from itertools import combinations
from pathlib import Path

import networkx as nx

from simkit.io.threads import Thread
from simkit.io.threads.native import as_row

REMARKS = [
    "Mine drowned a fern in a week.",
    "Does it work without a network?",
    "Thanks, this is just what my balcony needs!",
    "No.",
    "I bought one last spring, it leaked twice, and then I gave it to my brother.",
    "A bucket and a length of string do the same job for far less, and they never need an update.",
    "That is wrong: the pump is rated for two years.",
    "How loud is it?",
]


def thread_of(parents, texts=None, name="t", **fields):
    """`parents` are positions, with -1 for the post."""
    texts = texts or [REMARKS[at % len(REMARKS)] for at in range(len(parents))]
    comments = [
        {
            "id": f"c{at}",
            "parent": None if up < 0 else f"c{up}",
            "author": f"u{at % 3}",
            "text": text,
        }
        for at, (up, text) in enumerate(zip(parents, texts, strict=True))
    ]
    return Thread(id=name, comments=comments, **{"title": "A gadget waters plants"} | fields)


def random_threads(count, size=6, seed=0, prefix="t", words=False, **fields):
    """With `words`, comments are strings of invented words, which no other thread repeats."""
    rng = random.Random(seed)

    def text():
        if words:
            return " ".join(f"w{rng.randrange(200)}" for _ in range(rng.randint(4, 30)))
        return " ".join(rng.sample(REMARKS, rng.randint(1, 2)))

    return [
        thread_of(
            [rng.choice([-1, rng.randrange(-1, at)]) for at in range(size)],
            [text() for _ in range(size)],
            f"{prefix}{i}",
            **{"title": f"Gadget {prefix}{i} waters plants", "text": "It orders soil too."}
            | fields,
        )
        for i in range(count)
    ]


def write_threads(path, threads):
    Path(path).write_text("".join(json.dumps(as_row(thread)) + "\n" for thread in threads))
    return str(path)


def tree_by_networkx(thread):
    known = {comment.id for comment in thread.comments}
    tree = nx.DiGraph((c.parent if c.parent in known else 0, c.id) for c in thread.comments)
    depths = [depth for depth in nx.shortest_path_length(tree, 0).values() if depth]
    replies = [count for node, count in tree.out_degree if node and count]
    forest = tree.subgraph(known).to_undirected()
    apart = [d for _, row in nx.all_pairs_shortest_path_length(forest) for d in row.values() if d]
    return {
        "max_depth": max(depths),
        "avg_depth": sum(depths) / len(depths),
        "avg_branching_factor": sum(replies) / len(replies) if replies else 0,
        "structural_virality": sum(apart) / len(apart) if apart else 0,
        "wiener_index": nx.average_shortest_path_length(tree.to_undirected()),
        "dead_end_rate": sum(not tree[top] for top in tree[0]) / len(tree[0]),
    }


def bleu_by_pairs(texts):
    pattern = r"[A-Za-z0-9]+(?:['-][A-Za-z0-9]+)?|[^\w\s]"
    tokens = [[token.lower() for token in re.findall(pattern, text)] for text in texts]
    if len(tokens) < 2 or not any(tokens):
        return {}
    grams = [
        [Counter(tuple(each[i : i + k]) for i in range(len(each) - k + 1)) for k in (1, 2, 3, 4)]
        for each in tokens
    ]
    sizes = [[counts.total() for counts in orders] for orders in grams]
    totals, pairs = Counter(), list(combinations(range(len(tokens)), 2))
    for first, second in pairs:
        matches = [
            sum(min(a[gram], b[gram]) for gram in a.keys() & b.keys())
            for a, b in zip(grams[first], grams[second], strict=True)
        ]
        for hypothesis, reference in [(first, second), (second, first)]:
            own, other = len(tokens[hypothesis]), len(tokens[reference])
            penalty = 0 if not own else 1 if own > other else math.exp(1 - other / own)
            precisions = [(matches[k] + 1) / (sizes[hypothesis][k] + 1) for k in range(4)]
            for order in (2, 3, 4):
                totals[order] += penalty * math.prod(precisions[:order]) ** (1 / order) / 2
    return {f"self_bleu_{order}": totals[order] / len(pairs) for order in (2, 3, 4)}


def stand_in_detoxify(folder, base):
    """A model with Detoxify's classes, on `base`, with a seeded head. Its scores mean nothing."""
    import torch
    from transformers import AutoTokenizer, BertForSequenceClassification

    from simkit.llm.local.hub import model_folder

    classes = ["toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate"]
    torch.manual_seed(0)
    model = BertForSequenceClassification.from_pretrained(
        model_folder(base), id2label=dict(enumerate(classes))
    )
    # A wide head spreads the scores, so that a small error in the network shows in them.
    torch.nn.init.normal_(
        model.classifier.weight, std=1.0 if model.config.hidden_size < 768 else 0.2
    )
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(model_folder(base), model_max_length=512).save_pretrained(folder)
    return str(folder)
