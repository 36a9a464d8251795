"""What every display uses: safe text, links, Markdown and pages."""
