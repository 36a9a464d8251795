"""What a runner has besides its network: sudo, a system that a call may change, and GitHub's MCP server."""
