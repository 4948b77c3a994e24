import os

import pytest

from evalkit.errors import InputError
from evalkit.judge.projects.kits import KITS
from tests.needs import need


@pytest.fixture(autouse=True, scope="module")
def _shared_caches(tmp_path_factory):
    """Go's library and Catch are built once, however many processes run the tests."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "repoedit-cache"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVALKIT_CACHE_DIR", str(folder))
        yield


@pytest.fixture
def need_toolchain():
    def check(*languages):
        for language in languages:
            try:
                KITS[language].find()
            except InputError as error:
                need(False, str(error))

    return check
