"""The `lab` command."""

from lab.cli.arguments import main as main
