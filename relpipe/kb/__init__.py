"""The Spark steps that read the KB and build its name index."""
