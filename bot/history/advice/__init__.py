"""What `snapshot` tells the user about a history's conventions and weak spots."""
