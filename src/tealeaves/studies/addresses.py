"""Check a web address that the user gives."""

from urllib.parse import urlsplit

from tealeaves.errors import OptionError


def check_url(parameter: str, url: str) -> None:
    """The value is never repeated, since a key may have been pasted into it."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or set(url) & set('@?#," '):
        remedy = "Give http:// or https://, a host, and at most a port and a path"
        raise OptionError(parameter, "this is not a plain web address", remedy)
