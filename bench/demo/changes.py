"""Made-up changes to made-up code."""

import re

PARTS = {
    "acme/shop": ["cart", "checkout", "search", "coupons", "invoices", "shipping", "wishlist"],
    "acme/payments": ["refunds", "payouts", "ledger", "disputes", "card vault"],
    "acme/mobile": ["onboarding", "push alerts", "order tracking", "offline mode"],
}
FIXES = [
    "Retry timeouts in {}",
    "Round prices in {}",
    "Cache lookups in {}",
    "Handle empty input in {}",
    "Fix a race in {}",
    "Batch the queries in {}",
    "Validate dates in {}",
    "Stop double submits in {}",
]
UPGRADES = ["Move {} to the new ORM", "Port {} to async", "Type-check {}", "Drop the old client from {}"]
TESTS = ["Cover {} with tests", "Deflake the tests of {}"]


def module(name, number):
    steps = "".join(f"    order = step_{number}_{step}(order)\n" for step in range(12))
    return f"def {name}(order):\n{steps}    return order\n"


def open_change(repo, title, author, prefix="", **options):
    """A pull request that adds a module and its test."""
    number = repo.last_number + 1
    name = f"{re.sub(r'[^a-z]+', '_', title.lower())}_{number}"
    commits = [
        {f"src/{name}.py": module(name, number)},
        {f"tests/test_{name}.py": module(f"test_{name}", -number)},
    ]
    return repo.open_pull(
        *commits, title=title, author=author, branch=prefix + name.replace("_", "-"), **options
    )


def revert_by_hand(pull, kind):
    """Pushes a revert that Upheld cannot verify."""
    repo = pull.repo
    undone = repo.checkout().revert(pull)
    work = repo.checkout()
    if kind == "manual":
        work.squash(undone.head, f"Back out #{pull.number}, it slows the home page")
    elif kind == "mixed":
        work.squash(undone.head, f'Revert "{pull.title}"\n\nReverts {pull.key}')
        work.amend({f"notes/{pull.number}.md": "Rolled back until the vendor has mended their side.\n"})
    else:
        source = f"src/{pull.branch.rpartition('/')[2].replace('-', '_')}.py"
        work.commit({source: None}, f"Partly revert #{pull.number}, keeping its tests")
    work.push()
