"""From two results to an outcome: what moved, and whether that is beyond noise."""
