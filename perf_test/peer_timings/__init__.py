"""One module for each family of operators. Each has `compare(session)`, which prints a table."""
