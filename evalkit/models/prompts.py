"""What more than one back end does to a prompt."""

from evalkit.models.protocol import Message, Prompt

_CHARACTERS_PER_TOKEN = 3  # on the cautious side for code and English


def as_dicts(messages: tuple[Message, ...]) -> list[dict[str, str]]:
    return [{"role": message.role, "content": message.content} for message in messages]


def fold_system(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """Move the system message into the first user turn, for a model that has no such role."""
    if len(messages) < 2 or messages[0].role != "system":
        return messages
    system, first, *rest = messages
    return (Message(first.role, f"{system.content}\n\n{first.content}"), *rest)


def estimate_tokens(prompt: Prompt) -> int:
    texts = [prompt] if isinstance(prompt, str) else [message.content for message in prompt]
    return -(-sum(map(len, texts)) // _CHARACTERS_PER_TOKEN)
