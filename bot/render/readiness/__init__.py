"""What can be automated, in words and charts."""
