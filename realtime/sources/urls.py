"""Recognition of URLs, and their display without credentials."""

import re

# A URL with one slash or none is still a mistyped URL. A drive letter is not a scheme.
_SCHEME_PREFIX = re.compile(r"(https?|rtsps?):[/\\]*|[a-z][a-z0-9+]+://", re.IGNORECASE)
SCHEMES = ("http://", "https://", "rtsp://", "rtsps://")


def is_url(source: object) -> bool:
    return _SCHEME_PREFIX.match(str(source)) is not None


def redact_url(source: object) -> str:
    """Return `source` for display. Of a URL, only the scheme, host and port remain.

    Cameras take passwords in the path and the query too.
    """
    text = str(source)
    scheme = _SCHEME_PREFIX.match(text)
    if scheme is None:
        return text
    credentials, separator, location = text[scheme.end() :].rpartition("@")
    if separator and re.search(r"[/\\?#]", credentials):  # `location` may be part of a password.
        return f"{scheme.group()}***"
    return scheme.group() + re.split(r"[/\\?#]", location)[0]
