"""Web addresses that the user names, and asking a chat endpoint through OpenAI's client."""

import os
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from tealeaves.errors import InputError, OptionError, import_extra
from tealeaves.messages import option

KEY_VARIABLE = "TEALEAVES_API_KEY"
"""Not OPENAI_API_KEY, which would then go to whatever endpoint is named."""
# Values of `finish_reason`, which each provider spells in its own way.
_FAILED = ("error", "abort", "insufficient_system_resource")
_CUT = ("length", "model_length", "max_tokens", "content_filter")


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
    """Whether it was stopped early, as by the limit on tokens."""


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
        key = self._key or "none"  # The client needs one; a local server does not.
        self._client = openai.OpenAI(
            base_url=url,
            api_key=key,
            timeout=timeout,
            max_retries=retries,
            # A redirect would take the documents to an address that the user did not name.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        own = {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": "tealeaves",
            "Authorization": f"Bearer {key}",
        }
        # The client takes others from OPENAI_ variables, which were set for another endpoint.
        others = (name for name in self._client.default_headers if name not in own)
        self._headers = dict.fromkeys(others, openai.omit) | own

    def ask(self, prompt: str) -> Reply:
        """Raises InputError if no request can succeed."""
        openai = self._openai
        try:
            response = self._complete(prompt)
        except openai.APITimeoutError:
            raise NoReply("timed out") from None
        except openai.APIConnectionError:
            raise NoReply("no connection") from None
        except openai.APIStatusError as error:
            raise self._refusal(error) from None
        except (openai.APIError, ValueError):
            response = None
        return _reply(response)

    def without_key(self, text: str) -> str:
        text = text.encode(errors="replace").decode()
        return text.replace(self._key, "[key]") if self._key else text

    def close(self) -> None:
        self._client.close()

    def _complete(self, prompt: str) -> Any:
        request, messages = self._request, [{"role": "user", "content": prompt}]
        try:
            return self._client.chat.completions.with_raw_response.create(
                messages=messages, extra_headers=self._headers, **request
            ).http_response.json()
        except self._openai.BadRequestError as error:
            # OpenAI's reasoning models ask for this name, which many other servers would ignore.
            if "max_tokens" not in request or "max_completion_tokens" not in error.message:
                raise
        renamed = {"max_tokens": "max_completion_tokens"}
        self._request = {renamed.get(name, name): value for name, value in request.items()}
        return self._complete(prompt)

    def _refusal(self, error: Any) -> Exception:
        code = error.status_code
        if 300 <= code < 400:
            cause = f"it redirects to another address (HTTP {code})"
            return InputError(self._url, cause, f"Give that address as {option('endpoint')}")
        if code in (401, 403):  # Such a response often quotes part of the key.
            cause = f"access was refused (HTTP {code})"
            return InputError(self._url, cause, f"Put a valid key in {self._variable}")
        if code in (404, 405):
            remedy = f"Check {option('model')}; most endpoints end in /v1"
            return InputError(self._url, f"it has no such model or path (HTTP {code})", remedy)
        detail = f": {self.without_key(error.message)[:200]}" if code in (400, 422) else ""
        return NoReply(f"HTTP {code}{detail}")


def _reply(response: Any) -> Reply:
    """Gateways also report failures with HTTP 200. Those must not be stored as answers."""
    match response:
        case {"choices": [{"finish_reason": reason}, *_]} if reason in _FAILED:
            raise NoReply("the model failed while replying")
        case {"choices": [{"message": dict(message)} as first, *_]} if not first.get("error"):
            return Reply(_text(message.get("content")), first.get("finish_reason") in _CUT)
        case {"choices": _} | {"error": _}:
            raise NoReply("the response held no reply")
    raise NoReply("not a chat completion")


def _text(content: Any) -> str:
    """Of a list of parts, those that are not reasoning."""
    match content:
        case str(text) | {"type": "text" | "output_text", "text": str(text)}:
            return text
        case list(parts):
            return "".join(map(_text, parts))
    return ""
