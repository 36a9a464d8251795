"""`python -I -m bot`, the image's entry point."""

from bot.cli import main

main(prog_name="paretobot")
