"""All traffic with GitHub. Returns paretobot's own types."""
