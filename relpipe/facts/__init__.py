"""What makes a finding a fact: its probability, the rule that accepts it, and why it was not."""
