"""A file's outline, folds, selections and colours."""
