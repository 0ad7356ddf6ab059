"""What people do to the facts: review, export and purge."""
