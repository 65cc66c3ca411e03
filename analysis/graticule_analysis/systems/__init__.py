"""Systems flattened into networks of kernels and channels."""
