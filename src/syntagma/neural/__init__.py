"""Encoders in PyTorch, their export, and the ONNX runner. Only `runner` works without PyTorch."""
