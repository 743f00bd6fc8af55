"""A program as the weights of a hard-attention Transformer. `model.py` loads them in PyTorch."""

from tprog.export.weights.file import to_weights

__all__ = ["to_weights"]
