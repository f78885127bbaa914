"""What the commands that draw conclusions share: their options, and how a finding is shown."""

from collections.abc import Callable
from typing import Any

import click

from papaya_acoustic.jobs import terminal_job

sources_argument = click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
output_option = click.option("-o", "--output", metavar="FILE", help="The table, as .csv or .xlsx.")
plot_option = click.option(
    "--plot", metavar="FILE", help="The figure, as .pdf, .svg, .png or .tiff."
)
unit_option = click.option(
    "--unit",
    metavar="FACTOR",
    help="What treatments were given to, such as box.  [default: fruit, unless boxes differ]",
)


def parse_value(text: str) -> float:
    """The number typed as ``text``, such as ``2.4e6`` or ``2,400,000``."""
    from papaya_acoustic.workflows.softening_study import parse_threshold

    return parse_threshold(text)


def show(workflow: Callable[..., Any], options: dict[str, Any]) -> None:
    """Run a ``workflow`` with a command's ``options``. Print its words, and any unsaved table."""
    from papaya_acoustic.files.tables import write_frame

    with terminal_job() as job:
        result = workflow(**options, job=job)
    if not options["output"]:
        write_frame(result.table, None)
    click.echo(str(result), err=True)
