"""The build pipeline and its targets."""
