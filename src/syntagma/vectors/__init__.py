"""Word vectors: training them, and asking them for neighbours, analogies and document vectors."""
