"""Keys and endpoints from `.env` in the working folder. The environment wins."""

import io
from pathlib import Path

from evalkit import jsonfile


def load_env_file() -> None:
    path = Path(".env")
    if path.is_file():
        import dotenv

        text = jsonfile.decode_text(b"".join(jsonfile.chunks(path)), str(path))
        dotenv.load_dotenv(stream=io.StringIO(text))
