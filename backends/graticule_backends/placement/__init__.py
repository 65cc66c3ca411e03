"""Places processes on a chip and routes their channels, at the least cost that can be found."""
