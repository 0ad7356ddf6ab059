"""Starting and stopping Spark and Ray."""
