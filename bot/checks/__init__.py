"""A pull request's check: find the baseline, review the result, and publish the verdict."""
