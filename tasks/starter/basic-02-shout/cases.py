import random
from collections.abc import Iterator
from string import ascii_letters, ascii_lowercase, ascii_uppercase


def cases(rng: random.Random) -> Iterator[tuple[list[object], object]]:
    capitals = str.maketrans(ascii_lowercase, ascii_uppercase)
    texts = ["", "a", "LOUD", "Stop!", " wait "]
    texts += ["".join(rng.choices(ascii_letters + "  !", k=size)) for size in (4, 9, 20, 100)]
    for text in texts:
        yield [text], f"{text.translate(capitals)}!"
