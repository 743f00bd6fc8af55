"""The layout of each command's help."""

from typing import Any

from typer.core import TyperCommand

from tprog.settings.declaration import GENERATING, READING


class GroupedHelp(TyperCommand):
    """Help with a heading for each group of options, and arguments named as in the manual.

    Typer has groups only in its boxed, slower style, and shows each argument's Python type.
    """

    first_heading = "Options"
    # The groups with a heading of their own, and the heading of any other option.
    groups: tuple[str, ...] = (READING, GENERATING)
    other_heading = first_heading
    # The options that come first, whatever their groups.
    leading: tuple[str, ...] = ()

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(each.metavar for each in self._of_kind("argument", ctx))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        options = {each.name: each for each in self._of_kind("option", ctx)}
        sections = {
            "Arguments": [(each.metavar, each.help) for each in self._of_kind("argument", ctx)],
            self.first_heading: [options.pop(name).get_help_record(ctx) for name in self.leading],
        }
        sections |= {group: [] for group in self.groups}
        for each in options.values():
            group = getattr(each, "rich_help_panel", None)
            heading = group if group in self.groups else self.other_heading
            sections[heading].append(each.get_help_record(ctx))
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)

    def _of_kind(self, kind: str, ctx: Any) -> list[Any]:
        return [each for each in self.get_params(ctx) if each.param_type_name == kind]
