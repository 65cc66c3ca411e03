"""How compiled code lays out values and kernels, whichever language it is written in."""
