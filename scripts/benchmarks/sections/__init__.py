"""One module for each section, with `measure_section(context)`, which yields its tables.

The first line of a module's docstring describes the section in `--help`.
"""
