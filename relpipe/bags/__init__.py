"""The Spark steps from input files to labelled bags."""
