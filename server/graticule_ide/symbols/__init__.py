"""What each name refers to, and where each symbol is named."""
