class Solution:
    def upper_with_exclamation(self, text: str) -> str:
        return text.upper() + "!"
