"""Inference in this process: language models, sentence encoders and classifiers."""
