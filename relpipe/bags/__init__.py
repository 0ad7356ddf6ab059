"""The Spark steps from linked sentences, or an aligned dataset, to labelled bags."""
