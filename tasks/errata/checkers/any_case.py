"""Valid: the stored words, with each letter in either case."""


def check(given: str, expected: str, answer: str) -> bool:
    words = expected.lower().split()
    # Outside ASCII, lower() turns the Kelvin sign into "k".
    return answer.isascii() and answer.lower().split(maxsplit=len(words)) == words
