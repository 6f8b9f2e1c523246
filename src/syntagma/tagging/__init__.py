"""Models that give each word of a sentence a tag: the HMM, the CRF and the structured perceptron."""
