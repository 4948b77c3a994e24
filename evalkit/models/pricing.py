"""List prices, from the data that ships inside genai-prices. Nothing is fetched."""

from evalkit.models.catalog import Price

# Some prices rise for very long prompts. A small probe gives the rate of an ordinary request.
_PROBE_TOKENS = 1000


def list_price(provider: str, model: str) -> Price | None:
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=_PROBE_TOKENS, output_tokens=_PROBE_TOKENS)
    try:
        probe = calc_price(usage, model, provider_id=provider)
    except LookupError:
        return None
    if not probe.total_price:  # how the data shows a model whose price it lacks
        return None
    scale = 1_000_000 // _PROBE_TOKENS
    return Price(input=float(probe.input_price * scale), output=float(probe.output_price * scale))
