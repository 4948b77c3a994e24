def run(prices: list[int], budget: int) -> int:
    prices = sorted(prices)
    pairs, low, high = 0, 0, len(prices) - 1
    while low < high:
        if prices[low] + prices[high] <= budget:
            pairs += high - low
            low += 1
        else:
            high -= 1
    return pairs
