"""Featuriser, encoders, aggregators, losses, kernels and the saved model.

Terms used throughout:

- An instance is a sentence with one ordered pair of entities, the head and the tail.
- A bag is all the instances of one pair. NA is the label "no relation".
- The coarse net, or gate, is a small network that filters out NA bags. The fine net scores each
  relation for the bags that pass.
- The word table is the matrix of word embeddings.
"""
