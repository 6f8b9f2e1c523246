"""Context-free grammars, with or without probabilities: typed or trained, and one chart parser for all."""
