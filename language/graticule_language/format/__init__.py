"""The formatter. It changes only white space and trailing commas, and checks that it did."""
