"""The pipeline's stages, each a function of a config."""
