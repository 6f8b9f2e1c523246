"""The data of an explanation, and its renderers. Renderers know `Working` and no model."""
