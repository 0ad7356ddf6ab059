"""From a text corpus and a knowledge base to new facts with evidence."""

import os

# OpenMP's threads spin for milliseconds between kernels. If any other process wants a core,
# that makes training many times slower. The setting is read once, when torch is imported.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
