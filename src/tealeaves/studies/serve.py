"""Serve a study to raters, each of whom has a link of their own."""

import socket
import threading
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, TypedDict, Unpack

from tealeaves.errors import InputError, OptionError, import_extra
from tealeaves.messages import option
from tealeaves.options import Option, takes_options
from tealeaves.studies.dealer import issue_tokens
from tealeaves.studies.endpoint import check_url
from tealeaves.studies.links import save_links
from tealeaves.studies.store import StudyInput, open_study

_EVERYWHERE = ("0.0.0.0", "::")


@dataclass(frozen=True)
class StudyServer(AbstractContextManager["StudyServer"]):
    """A running server. As a context manager, it stops at the end of the block."""

    address: str
    links: list[str] = field(repr=False)
    """One for each rater. Whoever has a link can answer as that rater."""
    links_file: Path
    """The links again, with each rater's completion code."""
    _thread: threading.Thread = field(repr=False)
    _open: ExitStack = field(repr=False)

    def wait(self) -> None:
        """Serve until interrupted."""
        while self._thread.is_alive():
            self._thread.join(1)

    def stop(self) -> None:
        """Finish the requests in hand, and close the study."""
        self._open.close()

    def __exit__(self, *_: object) -> None:
        self.stop()


class StudyServeOptions(TypedDict, total=False):
    raters: Annotated[
        int,
        Option(
            10, "How many links there should be. Those issued stay valid.", least=1, most=100_000
        ),
    ]
    host: Annotated[str, Option("127.0.0.1", "The address to listen on.")]
    port: Annotated[int, Option(8000, "0 takes any free one.", least=0, most=65535)]
    url: Annotated[
        str | None,
        Option(None, "What links start with, behind a proxy.", check=partial(check_url, "url")),
    ]


@takes_options
def study_serve(study: StudyInput, **options: Unpack[StudyServeOptions]) -> StudyServer:
    """Start the raters' web app on a thread. A script then calls `wait()` on the result.

    Returns:
        The running server, with each rater's link.

    Raises:
        InputError: If the study cannot be read, the port is taken, the file of links cannot be
            written, or the `study` extra is missing.

    Examples:
        >>> import tealeaves
        >>> topics = [["cat", "dog", "cow", "hen", "pig"], ["red", "blue", "pink", "grey", "gold"]]
        >>> made = tealeaves.study_create({"lda": topics}, "study.db", task="rating", checks=0)
        >>> with tealeaves.study_serve("study.db", raters=3, port=0) as server:
        ...     len(server.links), server.links_file.name
        (3, 'study.db.links.csv')
    """
    host, port, url = options["host"], options["port"], options["url"]
    import_extra("fastapi", "study")
    uvicorn = import_extra("uvicorn", "study")
    from tealeaves.studies.app import make_app

    with ExitStack() as stack:
        opened = stack.enter_context(open_study(study))
        listener = stack.enter_context(_listen(host, port))
        name = socket.gethostname() if host in _EVERYWHERE else f"[{host}]" if ":" in host else host
        address = (url or f"http://{name}:{listener.getsockname()[1]}").rstrip("/") + "/"
        issued = issue_tokens(opened, options["raters"])
        links = [(who, f"{address}#{token}", code) for who, token, code in issued]
        links_file = save_links(opened.path, links)

        quiet = {"access_log": False, "log_level": "warning", "server_header": False}
        config = uvicorn.Config(make_app(opened), timeout_graceful_shutdown=5, **quiet)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        urls = [link for _, link, _ in links]
        return StudyServer(address, urls, links_file, thread, stack.pop_all())


def _listen(host: str, port: int) -> socket.socket:
    if not host.strip():  # An empty name would mean every address.
        raise OptionError("host", "it is empty", "Name an address, such as 127.0.0.1")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        cause = f"cannot listen here ({getattr(error, 'strerror', error)})"
        remedy = f"Choose another {option('port')} or {option('host')}"
        raise InputError(f"{host}:{port}", cause, remedy) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
