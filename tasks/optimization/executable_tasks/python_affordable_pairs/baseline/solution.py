def run(prices: list[int], budget: int) -> int:
    pairs = 0
    for i in range(len(prices)):
        for j in range(i):
            if prices[i] + prices[j] <= budget:
                pairs += 1
    return pairs
