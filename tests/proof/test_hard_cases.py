"""Small copies of what real histories hold, as a plain clone shows them."""

from tests.proof.texts import lines

A, B = {"a.py": lines("a")}, {"b.py": lines("b")}


def test_a_revert_that_lands_twice_counts_once(shop, prover):
    pull = shop.open_pull(A).merge()
    first = shop.push_revert(pull)
    shop.checkout().commit({}, shop.objects.commits[first].message).push()
    assert [(row.commit, row.status) for row in prover.rows()] == [(first, "verified")]


def test_a_conflict_that_leaves_two_lines_stays_unresolved(shop, prover):
    pull = shop.open_pull({"a.py": lines("a", 632)}).merge()
    shop.push({"a.py": lines("a", 632) + "more = 1\n"})
    shop.push_revert(pull, resolved={"a.py": "a_0 = 0\na_1 = 1\nmore = 1\n"})
    assert prover.scanned() == {pull.number: "conflicted"}


def test_a_title_that_fits_two_landings_and_a_list_of_obsolete_fixes(shop, prover):
    first = shop.open_pull(A, title="Load scripts").merge()
    shop.push_revert(first)
    second = shop.open_pull({**A, **B}, title="Load scripts").merge()
    fix = shop.open_pull({"b.py": lines("b", _3="fixed")}).merge()
    message = f'Revert "Load scripts" (#9)\n\nThis also invalidates\n\n- #{fix.number}'
    revert = shop.push({"a.py": None, "b.py": None}, message)
    assert [(row.target_pr, row.kind) for row in prover.rows() if row.commit == revert] == [
        (second.number, "conflicted")
    ]


def test_a_repeated_title_means_the_latest_landing_that_replays(shop, prover):
    first = shop.open_pull(A, title="Fix").merge()
    shop.open_pull(B, title="Fix").merge()
    shop.push_revert(first, message='Revert "Fix"')
    assert prover.scanned() == prover.verdicts() == {first.number: "verified"}


def test_someone_elses_revert_among_the_original_commits_is_nothing(shop, prover):
    pull = shop.open_pull(A).merge()
    shared = shop.checkout().revert(pull).commit(B).open_pull(title="Add b")
    revert = pull.press_revert_button().merge()
    shared.merge()
    assert [row.commit for row in prover.rows()] == [revert.merge_commit_sha]
    assert [each.revert.pulls for each in prover.prove().findings] == [(revert.number,)]


def test_saying_that_pull_requests_should_be_reverted_later_is_nothing(shop, prover):
    shop.open_pull(A).merge()
    shop.push({"a.py": lines("a", 9)}, "Fix the key\n\nWe should revert #1 later, and #1 should be reverted.")
    assert prover.scanned() == {}


def test_a_list_of_reverted_titles_is_replayed_as_a_group(shop, prover):
    one, two = (shop.open_pull(files, title=f"Drop {name}").merge() for name, files in (("a", A), ("b", B)))
    body = '- **Revert "Drop a (#1)"**\n- **Revert "Drop b (#2)"**'
    shop.checkout().revert(two).revert(one).open_pull(title="Restore").merge(body=body)
    assert prover.verdicts() == {1: "verified", 2: "verified"}
    assert prover.scanned().keys() == {1, 2}


def test_reapply_names_the_revert_and_not_the_first_change(shop, prover):
    pull = shop.open_pull(A, title="Cache wheels").merge()
    revert = pull.press_revert_button().merge()
    shop.push_revert(revert, message='Reapply "Cache wheels" (#3)')
    assert prover.scanned() == {pull.number: "verified", revert.number: "verified"}


def test_only_the_first_id_of_a_merges_trailer_is_the_target(shop, prover):
    shop.open_pull(B).merge("merge")
    pull = shop.open_pull(A).merge("merge")
    shop.push_revert(pull, title='Revert "Merge pull request #2 from acme/cha… (#3)')
    assert prover.scanned() == {pull.number: "verified"}


def test_a_title_that_is_cut_short_is_enough(shop, prover):
    pull = shop.open_pull(A, title="Register finalizers with all fixtures").merge()
    shop.push_revert(pull, message='Revert "Register finalizers with a… (#2)')
    assert prover.scanned() == prover.verdicts() == {pull.number: "verified"}


def test_three_reverts_deep_the_commit_inside_names_the_target(shop, prover):
    shop.open_pull({**A, **B}, title="Allow failures").merge("merge")
    one = shop.push({"a.py": None, "c.py": "c = 1\n"}, "Tidy")
    two = shop.push_revert(one)
    revert = (
        shop.checkout().revert(two).open_pull().merge("merge", title='Revert "Allow failures" (#2)', body="")
    )
    found = [
        (row.target_commit, row.status) for row in prover.rows() if row.commit == revert.merge_commit_sha
    ]
    assert found == [(two, "verified")]


def test_a_typo_in_the_title_does_not_outrank_the_trailer(shop, prover):
    shop.open_pull(B, title="Pin hypothesis").merge()
    pull = shop.open_pull(A, title="Pin hypothesis").merge()
    shop.push({"a.py": lines("a", _4="changed")})
    shop.push_revert(pull, title='Revert "Pin hypothesis (#1)"', resolved={"a.py": None})
    assert prover.scanned() == {pull.number: "conflicted"}


def test_the_button_plus_one_line_of_change_log_is_mixed(shop, prover):
    pull = shop.open_pull(A).merge("merge")
    pull.press_revert_button().push({"changelog/1.rst": "Gone\n"}).merge("merge")
    assert prover.scanned() == {pull.number: "mixed"}


def test_a_clean_revert_of_one_commit_of_a_large_pull_request_is_partial(shop, prover):
    pull = shop.open_pull({"a.py": lines("a", 2222)}, {"ci.yml": lines("ci", 2)}).merge("merge")
    shop.checkout().revert(pull.head).open_pull().merge("merge")
    [row] = prover.rows()
    assert (row.target_pr, row.kind, row.share_undone) == (pull.number, "partial", 2 / 2224)


def test_a_rewritten_title_is_manual_until_the_original_commits_are_read(shop, prover):
    pull = shop.open_pull(A, title="fix: narrow the type").merge()
    shop.checkout().revert(pull).open_pull(title="revert: narrow it").merge(body="")
    assert prover.scanned() == {pull.number: "manual"}
    assert prover.verdicts() == {pull.number: "verified"}


def test_a_forks_own_numbers_are_nothing(shop, prover):
    shop.open_pull(A).merge()
    shop.checkout().commit(B, "fix: revert #1").open_pull(title="The epic merge", fork="other").merge("merge")
    assert prover.scanned() == prover.verdicts() == {}


def test_a_squashs_trailer_for_its_own_commit_is_nothing(shop, prover):
    shop.push({"z.py": lines("z")}, "Change 1, part 2")
    pull = shop.open_pull(A, B)
    pull.checkout().revert(pull.head).commit({"z.py": lines("z", 9)}).push()
    pull.merge("squash")
    assert prover.scanned() == prover.verdicts() == {}
