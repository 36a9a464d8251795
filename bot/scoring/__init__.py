"""The scorer, the comparator and the verdict. No network, disk, clock or environment."""
