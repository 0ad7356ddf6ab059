"""From stored examples to a trained model."""
