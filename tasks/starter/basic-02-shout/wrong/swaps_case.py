# Swaps the case, so capitals become small letters.
class Solution:
    def upper_with_exclamation(self, text: str) -> str:
        return text.swapcase() + "!"
