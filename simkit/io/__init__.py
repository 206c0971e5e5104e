"""Reading and writing: text, YAML, tables, threads, cases and public datasets."""
