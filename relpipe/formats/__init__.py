"""One file per input format: bytes to typed records."""
