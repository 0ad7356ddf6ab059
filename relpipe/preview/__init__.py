"""What a run would find or refuse, from a sample of the inputs and without Spark."""
