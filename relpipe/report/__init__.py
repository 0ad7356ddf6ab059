"""The HTML report, and plots of results."""
