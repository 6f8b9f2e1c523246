"""Writing text with a language model, choosing among candidates, and causal models from Hugging Face."""
