"""Web addresses that the user names, and asking a chat endpoint through OpenAI's client."""

import os
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from tealeaves.errors import InputError, OptionError, import_extra
from tealeaves.messages import option

KEY_VARIABLE = "TEALEAVES_API_KEY"
"""Not OPENAI_API_KEY, which would then go to whatever endpoint is named."""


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


class Reply(NamedTuple):
    text: str
    cut: bool
    """Whether it ran into the limit on tokens."""


class NoReply(Exception):
    """A request failed in a way that may pass. The message says how."""


class Endpoint:
    def __init__(
        self, url: str, key_variable: str, timeout: float, retries: int, request: dict[str, Any]
    ) -> None:
        self._openai = openai = import_extra("openai", "judge")
        self._url, self._request = url, request
        self._key = os.environ.get(key_variable, "").strip()
        if key_variable != KEY_VARIABLE and not self._key:
            cause = "no variable of that name is set"
            raise OptionError("key_variable", cause, "Give the variable's name, not the key")
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(key_variable, "the key has stray characters", "Copy it again")
        self._variable = key_variable
        self._client = openai.OpenAI(
            base_url=url,
            api_key=self._key or "none",  # The client needs one; a local server does not.
            timeout=timeout,
            max_retries=retries,
            default_headers=dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), openai.omit),
        )

    def ask(self, prompt: str) -> Reply:
        """Raises InputError if no request can succeed."""
        openai = self._openai
        try:
            response = self._client.chat.completions.create(
                messages=[{"role": "user", "content": prompt}], **self._request
            )
        except openai.APITimeoutError:
            raise NoReply("timed out") from None
        except openai.APIConnectionError:
            raise NoReply("no connection") from None
        except openai.APIStatusError as error:
            raise self._refusal(error) from None
        except (openai.APIError, ValueError):
            response = None
        if not isinstance(choices := getattr(response, "choices", None), list):
            raise NoReply("not a chat completion")
        first = next(iter(choices), None)
        content = getattr(getattr(first, "message", None), "content", None)
        cut = getattr(first, "finish_reason", None) == "length"
        return Reply(content if isinstance(content, str) else "", cut)

    def without_key(self, text: str) -> str:
        text = text.encode(errors="replace").decode()
        return text.replace(self._key, "[key]") if self._key else text

    def close(self) -> None:
        self._client.close()

    def _refusal(self, error: Any) -> Exception:
        code = error.status_code
        if code in (401, 403):  # Such a response often quotes part of the key.
            cause = f"access was refused (HTTP {code})"
            return InputError(self._url, cause, f"Put a valid key in {self._variable}")
        if code in (404, 405):
            remedy = f"Check {option('model')}; most endpoints end in /v1"
            return InputError(self._url, f"it has no such model or path (HTTP {code})", remedy)
        detail = f": {self.without_key(error.message)[:200]}" if code in (400, 422) else ""
        return NoReply(f"HTTP {code}{detail}")
