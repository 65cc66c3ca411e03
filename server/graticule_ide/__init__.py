"""The workspace, and every answer an editor asks for, as plain data."""
