def parse_plan(plan: str) -> list[list[list[str]]]:
    raise NotImplementedError
