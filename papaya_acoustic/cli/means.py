"""``papaya summary`` and ``papaya anova``."""

from typing import Any

import click

from papaya_acoustic.cli.findings import (
    output_option,
    plot_option,
    show,
    sources_argument,
    unit_option,
)
from papaya_acoustic.cli.options import by_option, where_option, width_option, with_option


@click.command("summary")
@sources_argument
@by_option
@click.option(
    "--feature",
    "feature",
    multiple=True,
    metavar="NAME",
    help="A column of numbers. Give it again for another.  [default: firmness_index]",
)
@unit_option
@where_option
@with_option
@output_option
@plot_option
@width_option
def summary_command(**options: Any) -> None:
    """Give each group's mean on each day, with letters.

    The table has n, mean, SD and SE. On one day, groups that share no letter differ at the 5%
    level. The groups are the treatments, unless you name factors. SOURCE is a trial, a taps.csv
    or any table of fruit and numbers.
    """
    from papaya_acoustic.workflows.means import summary

    show(summary, options)


@click.command("anova")
@sources_argument
@by_option
@click.option("--feature", metavar="NAME", help="A column of numbers.  [default: firmness_index]")
@unit_option
@click.option("--log", is_flag=True, help="Analyse logarithms, where higher readings scatter more.")
@where_option
@with_option
@output_option
def anova_command(**options: Any) -> None:
    """Test the factors, the day and their interactions.

    Fruit may be followed from day to day, destroyed, or both; groups may be unequal, and days may
    be missing. The factor is the treatment, unless you name others. SOURCE is a trial, a taps.csv
    or any table of fruit and numbers.
    """
    from papaya_acoustic.workflows.means import anova

    show(anova, options)
