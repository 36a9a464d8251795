"""From two results to the gate's decision."""
