from fractions import Fraction

import pytest
from quantities import format_quantity, parse_quantity
from shopping import ShoppingList


@pytest.mark.parametrize(
    ("text", "amount", "unit"),
    [
        ("2 g", 2, "g"),
        ("0.1 g", Fraction(1, 10), "g"),
        ("0.25 kg", 250, "g"),
        ("1/3 tsp", Fraction(5, 3), "ml"),
        ("  1  1/2\ttbsp ", Fraction(45, 2), "ml"),
        ("2 l", 2000, "ml"),
        ("3/4 dozen", 9, "pc"),
    ],
)
def test_quantities(text, amount, unit):
    assert parse_quantity(text) == (amount, unit)


@pytest.mark.parametrize(
    "text",
    ["", "2", "g", "2g", "2 oz", "0 g", "-1 g", "+1 g", "1/0 g", "1 2 g", "1e3 g", "1.5 1/2 g"],
)
def test_bad_quantities(text):
    with pytest.raises(ValueError):
        parse_quantity(text)


@pytest.mark.parametrize(
    ("amount", "unit", "text"),
    [
        (250, "g", "250 g"),
        (Fraction(1, 3), "pc", "1 pc"),
        (1050, "g", "1.05 kg"),
        (Fraction(1999, 2), "ml", "1 l"),
        (10000, "ml", "10 l"),
        (1234567, "g", "1234.567 kg"),
        (1200, "pc", "1200 pc"),
    ],
)
def test_formats(amount, unit, text):
    assert format_quantity(Fraction(amount), unit) == text


def test_recipes_are_scaled_and_merged():
    shopping = ShoppingList()
    shopping.add_recipe({"Flour": "500 g", "egg": "2 pc"}, 4, 6)
    shopping.add_recipe({" flour ": "1/2 kg"}, 2, 2)
    assert shopping.lines() == ["egg: 3 pc", "flour: 1.25 kg"]


def test_only_the_total_is_rounded():
    shopping = ShoppingList()
    for _ in range(9):
        shopping.add_recipe({"egg": "1 pc"}, 9, 1)
        assert shopping.lines() == ["egg: 1 pc"]


def test_lines_are_sorted_by_name_then_base_unit():
    shopping = ShoppingList()
    shopping.add_recipe({"salt flakes": "1 g", "salt": "1 tsp", "Salt": "2 kg"}, 1, 1)
    assert shopping.lines() == ["salt: 2 kg", "salt: 5 ml", "salt flakes: 1 g"]


def test_stock_counts_whenever_it_is_recorded():
    shopping = ShoppingList()
    shopping.have("MILK ", "200 ml")
    assert shopping.lines() == []
    shopping.add_recipe({"milk": "1 l", "egg": "12 pc"}, 1, 1)
    shopping.have("milk", "2 tbsp")
    shopping.have("milk", "5 kg")
    shopping.have("egg", "1 dozen")
    assert shopping.lines() == ["milk: 770 ml"]


@pytest.mark.parametrize(
    ("salt", "serves", "guests"), [("a bit", 1, 1), ("1 g", 0, 1), ("1 g", 1, 0)]
)
def test_a_bad_recipe_adds_nothing(salt, serves, guests):
    shopping = ShoppingList()
    with pytest.raises(ValueError):
        shopping.add_recipe({"egg": "1 pc", "salt": salt}, serves, guests)
    assert shopping.lines() == []
