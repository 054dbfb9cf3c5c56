"""A book's files on a node: where they are, and how they are checked, made anew and copied to other nodes."""
