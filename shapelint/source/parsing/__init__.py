"""Everything that needs libcst. It is slow to import, so this is loaded only to parse a file."""
