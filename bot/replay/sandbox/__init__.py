"""Where a replayed agent runs: what it sees of the disk, and where its connections lead."""
