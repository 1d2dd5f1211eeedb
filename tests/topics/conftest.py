import pytest

from tealeaves import InputError, coherence


@pytest.fixture(scope="session")
def why_no_default_model():
    """None if the default embedding model is on disk, or can be downloaded."""
    try:
        coherence([["a", "b"]], measure="embedding")
    except InputError as error:
        return f"the embedding model is not available: {error}"
    return None


@pytest.fixture(scope="session")
def _default_model(why_no_default_model):
    if why_no_default_model:
        pytest.skip(why_no_default_model)
