"""A command's help in sections: the usual options first, and all of them on request."""

from collections.abc import Collection
from typing import Any

import click

ALL = "help_all"


class SectionOption(click.Option):
    def __init__(self, *args: Any, section: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.section = section


def _show_all(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        ctx.meta[ALL] = True
        click.echo(ctx.get_help())
        ctx.exit()


class ShortHelpCommand(click.Command):
    """Its `--help` has only the `usual` options, named as their parameters are."""

    def __init__(self, *args: Any, usual: Collection[str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.usual = usual
        eager: dict[str, Any] = {"is_flag": True, "is_eager": True, "expose_value": False}
        text = "Show every option, and exit."
        self.params.append(click.Option(["--help-all"], callback=_show_all, help=text, **eager))

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for option in self.get_params(ctx):
            record = option.get_help_record(ctx) if isinstance(option, click.Option) else None
            if record and (ctx.meta.get(ALL) or option.is_eager or option.name in self.usual):
                sections.setdefault(getattr(option, "section", "Options"), []).append(record)
        for section, records in sections.items():
            with formatter.section(section):
                formatter.write_dl(records)
