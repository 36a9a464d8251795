"""From a comparison to a decision: whether a change passes, and whether a run need ask more."""
