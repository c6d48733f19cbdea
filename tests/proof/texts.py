"""File contents for made-up histories."""


def lines(name, count=10, **changed):
    """Distinct lines, `name_0 = 0` and so on. `_3="x"` replaces the fourth, and None leaves it out."""
    rows = (changed.get(f"_{index}", f"{name}_{index} = {index}") for index in range(count))
    return "".join(f"{row}\n" for row in rows if row is not None)
