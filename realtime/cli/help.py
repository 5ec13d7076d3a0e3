"""Typer classes that leave the type column of a flag empty, where Typer shows `<bool>`."""

from typing import Any

from typer.core import TyperCommand, TyperGroup


def _clear_flag_metavars(parameters: list[Any]) -> list[Any]:
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


class PlainFlagCommand(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _clear_flag_metavars(super().get_params(ctx))


class PlainFlagGroup(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _clear_flag_metavars(super().get_params(ctx))
