"""Places one system on many chips, sizes and policies, and finds the best trades among them."""
