"""The Spark steps from stored sentences to facts and evidence."""
