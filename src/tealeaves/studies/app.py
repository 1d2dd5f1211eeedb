"""The raters' web app: one static page, and three calls that it makes."""

from collections.abc import Awaitable, Callable
from pathlib import Path as FilePath
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Header, HTTPException, Path, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles

from tealeaves.studies.dealer import Screen, TaskDealer
from tealeaves.studies.store import Study
from tealeaves.studies.wording import WORDING

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_Number = Annotated[int, Path(ge=0, lt=1_000_000)]


def make_app(study: Study) -> FastAPI:
    dealer, language = TaskDealer(study), study.settings.language
    app = FastAPI(openapi_url=None)

    # A link has its token after the #, which browsers put in no request line and no Referer.
    async def known_rater(authorization: Annotated[str, Header()] = "") -> int:
        if (rater := dealer.rater_of(authorization.removeprefix("Bearer "))) is None:
            raise HTTPException(401, "This link is not valid.")
        return rater

    @app.middleware("http")
    async def add_headers(
        request: Request, respond: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = await respond(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(404)
    async def to_the_page(request: Request, _: Exception) -> Response:
        """A link that lost its # has its token in the path. The page looks for it there."""
        path = request.scope["raw_path"].decode("latin-1")
        # Relative, since a proxy may serve the study under a path of its own.
        return RedirectResponse(f"./{'../' * (path.count('/') - 1)}#{path}", 303)

    @app.get("/api/wording")
    async def wording() -> dict[str, Any]:
        return {"language": language, "wording": WORDING}

    @app.post("/api/task")
    def task(rater: Annotated[int, Depends(known_rater)]) -> Screen:
        return dealer.current(rater)

    @app.post("/api/answer/{position}/{choice}")
    def answer(
        rater: Annotated[int, Depends(known_rater)], position: _Number, choice: _Number
    ) -> Screen:
        if (screen := dealer.answer(rater, position, choice)) is None:
            raise HTTPException(409, "No such option was shown.")
        return screen

    app.mount("/", StaticFiles(directory=FilePath(__file__).with_name("page"), html=True))
    return app
