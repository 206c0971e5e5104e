"""Toxicity, from Detoxify's own models, run in batches of like length."""

import io
import json
from typing import Any

from simkit.errors import ModelUnavailable
from simkit.llm.local.hub import LOADING
from simkit.llm.local.networks import Classifier

# Its makers' release of the `original` model on Hugging Face.
ORIGINAL = "unitary/toxic-bert"


class Toxicity(Classifier):
    """Detoxify `original`, or any BERT classifier with its six classes."""

    multi_label = True

    def __init__(self, name: str = ORIGINAL) -> None:
        super().__init__(name)

    def detoxify(self) -> Any:
        """The `Detoxify` object. It unpickles its checkpoint, so that is made here, in memory."""
        import torch
        from detoxify import Detoxify
        from safetensors.torch import load_file

        labels = json.loads((self.folder / "config.json").read_bytes())["id2label"]
        classes = [labels[str(i)] for i in range(len(labels))]
        architecture = {
            "model_type": str(self.folder),
            "model_name": "BertForSequenceClassification",
            "tokenizer_name": "BertTokenizer",
            "num_classes": len(classes),
        }
        config = {"dataset": {"args": {"classes": classes}}, "arch": {"args": architecture}}
        weights = load_file(self.folder / "model.safetensors")
        torch.save({"state_dict": weights, "config": config}, checkpoint := io.BytesIO())
        checkpoint.seek(0)
        return Detoxify("original", checkpoint=checkpoint)

    def load(self) -> tuple[Any, Any]:
        loaded = self.detoxify()
        loaded.model.config.id2label = dict(enumerate(loaded.class_names))
        return loaded.tokenizer, loaded.model


class UnbiasedToxicity(Toxicity):
    """Detoxify `unbiased`, which its package downloads from GitHub."""

    def __init__(self) -> None:
        self.name = self.digest = "detoxify-unbiased"
        self.max_tokens = 512
        try:
            with LOADING:
                from detoxify import Detoxify

                self._loaded = Detoxify("unbiased")
        except Exception as error:  # torch.hub and transformers share no base class
            reason = str(error).partition("\n")[0][:160]
            raise ModelUnavailable(f"Its checkpoint could not be downloaded ({reason}).") from None

    def detoxify(self) -> Any:
        return self._loaded
