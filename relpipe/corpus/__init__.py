"""The Spark steps that read, link, store and purge text."""
