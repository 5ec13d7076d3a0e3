"""Text formatting shared by the overlays, the reports and the console."""


def format_time(seconds: float) -> str:
    """Format `seconds` as minutes:seconds, with one decimal."""
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def format_count(count: int, noun: str) -> str:
    """Format `count` followed by the singular or the regular plural of `noun`."""
    return f"{count} {noun}{'' if count == 1 else 's'}"
