"""Merges and reverts that happen while you watch, with each label as it changes."""

from bench.demo.changes import open_change, revert_by_hand
from tests.harness.workspace import PROVISIONAL, REVERTED


def play(upheld, shop, console):
    def say(text):
        console.print(f"\n{text}", style="bold")

    def show(run_id, standing):
        upheld.wait_for(lambda: upheld.standing(run_id) == standing)
        color = "red" if standing == REVERTED else "green"
        console.print(f"  {run_id}: [{color}]{standing}[/]. {upheld.label(run_id).reason}")

    def merged_run(run_id, title):
        pull = open_change(shop, title, "acme-fixer[bot]", "fixer/")
        upheld.send_run(run_id, version="2.0", cost_usd=1.05, github_pr=pull.key)
        say(f'The agent opens {pull.key}, "{title}", and a person merges it.')
        pull.merge()
        show(run_id, PROVISIONAL)
        return pull

    def flagged(pull):
        def found():
            return next((each for each in upheld.reverts() if each["pull_request"] == pull.key), None)

        revert = upheld.wait_for(found)
        console.print(f"  [yellow]{revert['status']}, {revert['kind']}[/]. {revert['reason']}")
        return revert

    pull = merged_run("live-1", "Retry timeouts in checkout")
    say("It breaks something, and they press Revert. Upheld replays the revert in git.")
    pull.press_revert_button().merge()
    show("live-1", REVERTED)

    pull = merged_run("live-2", "Round prices in cart")
    say("Another pull request calls itself a revert of it, and undoes nothing.")
    shop.open_pull(title=f'Revert "{pull.title}"', body=f"Reverts {pull.key}").merge()
    flagged(pull)
    show("live-2", PROVISIONAL)

    pull = merged_run("live-3", "Cache lookups in search")
    say("Somebody backs it out by hand.")
    revert_by_hand(pull, "manual")
    revert = flagged(pull)
    say("An admin confirms that.")
    upheld.post(f"/reverts/{revert['id']}/confirm", reason="It served stale results")
    show("live-3", REVERTED)
