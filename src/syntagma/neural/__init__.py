"""Encoders, their export, and the ONNX runner. `embeddings`, `layout` and `runner` need no PyTorch."""
