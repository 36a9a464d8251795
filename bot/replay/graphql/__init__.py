"""GitHub's GraphQL API as a view of a session, executed on GitHub's published schema."""
