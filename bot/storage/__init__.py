"""Reading and writing the formats on disk."""
