from collections import Counter, defaultdict

TRAIN = [{"user": f"u{u}", "item": f"i{(u + n) % 40:02}"} for u in range(200) for n in range(10)]
TRUTH = [{"user": f"u{u}", "item": f"i{(u + 10) % 40:02}"} for u in range(200)]


def lists(rows):
    by_user = defaultdict(list)
    for row in rows:
        by_user[row["user"]].append(row["item"])
    return by_user


def sample(alone, truth=TRUTH, train=TRAIN, **options):
    return alone("clean.candidates", {"truth": truth, "train": train}, **options)


def test_each_user_gets_the_truth_and_distinct_unseen_items(alone):
    drawn = lists(sample(alone, TRUTH + TRUTH, negatives=15)["rows"])
    seen = lists(TRAIN)
    for user, (true_item,) in lists(TRUTH).items():
        assert drawn[user] == sorted(set(drawn[user]) - set(seen[user]) | {true_item})
        assert len(drawn[user]) == 16
    uses = Counter(item for items in drawn.values() for item in items)
    assert len(uses) == 40
    assert all(55 < count < 105 for count in uses.values())


def test_the_draw_follows_the_seed_and_not_the_file_order(alone):
    drawn = lists(sample(alone, negatives=5)["rows"])
    assert lists(sample(alone, TRUTH[::-1], TRAIN[::-1], negatives=5)["rows"]) == drawn
    assert lists(sample(alone, negatives=5, seed=9)["rows"]) != drawn


def test_a_small_catalogue_gives_all_it_has(alone):
    result = sample(alone)
    assert {len(items) for items in lists(result["rows"]).values()} == {30}
    assert "200 of 200 users have fewer than 99 unseen items" in result.notes
