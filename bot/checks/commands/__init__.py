"""The `/paretobot` commands in a PR's comments, and the acceptances that they leave."""
