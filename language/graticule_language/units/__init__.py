"""Units of measure with rational exponents."""
