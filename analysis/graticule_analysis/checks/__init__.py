"""One subpackage a check."""
