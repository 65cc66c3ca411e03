"""The CSV and NumPy files of `run`. Only a run that has one imports this, and NumPy with it."""
