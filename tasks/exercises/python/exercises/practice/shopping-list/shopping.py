class ShoppingList:
    def add_recipe(self, ingredients: dict[str, str], serves: int, guests: int) -> None:
        raise NotImplementedError

    def have(self, name: str, quantity: str) -> None:
        raise NotImplementedError

    def lines(self) -> list[str]:
        raise NotImplementedError
