import itertools
import math
import random
import statistics

import pytest


def reference(items, relevant, k):
    hits = [rank for rank, item in enumerate(items[:k], 1) if item in relevant]
    reachable = min(k, len(relevant))
    ideal = sum(1 / math.log2(rank + 1) for rank in range(1, reachable + 1))
    return {
        f"hit@{k}": float(bool(hits)),
        f"precision@{k}": len(hits) / k,
        f"recall@{k}": len(hits) / len(relevant),
        f"ndcg@{k}": sum(1 / math.log2(rank + 1) for rank in hits) / ideal,
        f"map@{k}": sum(found / rank for found, rank in enumerate(hits, 1)) / reachable,
        f"mrr@{k}": 1 / hits[0] if hits else 0.0,
    }


def mean(results):
    return {name: statistics.fmean(result[name] for result in results) for name in results[0]}


def taken(by_user):
    return [{"user": user, "item": item} for user, items in by_user.items() for item in items]


def ranked(by_user):
    return [
        {"user": user, "item": item, "rank": rank, "score": 0}
        for user, items in by_user.items()
        for rank, item in enumerate(items, 1)
    ]


def scored(by_user):
    return [
        {"user": user, "item": item, "score": score}
        for user, items in by_user.items()
        for item, score in items
    ]


@pytest.fixture
def judge(alone):
    def run(answers, truth, train=None, **options):
        inputs = {"ranked": answers, "truth": truth} | ({"train": train} if train else {})
        return alone("evaluate.ranking", inputs, ["users"], **options)

    return run


def test_random_lists_match_the_definitions(judge):
    draw = random.Random(5)
    catalogue = [f"i{n}" for n in range(60)]
    truth = {f"u{n}": draw.sample(catalogue, draw.randint(1, 15)) for n in range(80)}
    lists = {f"u{n}": draw.sample(catalogue, draw.randint(0, 40)) for n in range(10, 100)}
    rows = ranked(lists)
    draw.shuffle(rows)
    result = judge(rows, taken(truth) * 2, k=[1, 5, 30])
    expected = {
        user: {
            name: value
            for k in (1, 5, 30)
            for name, value in reference(lists.get(user, []), items, k).items()
        }
        for user, items in truth.items()
    }
    assert result.metrics == pytest.approx(mean(list(expected.values())), abs=1e-12)
    assert [row["user"] for row in result["users"]] == list(truth)
    for row in result["users"]:
        assert row == pytest.approx({"user": row["user"]} | expected[row["user"]])


def test_tied_candidates_get_the_mean_over_every_order(judge):
    draw = random.Random(6)
    truth = {f"u{n}": draw.sample("abcdefz", draw.randint(1, 5)) for n in range(25)}
    scores = {user: [(item, draw.choice([-1, 0, 0, 2.5])) for item in "abcdef"] for user in truth}
    for row in judge(scored(scores), taken(truth), k=[2, 4])["users"]:
        user = row.pop("user")
        orders = [
            [item for item, _ in sorted(order, key=lambda pair: -pair[1])]
            for order in itertools.permutations(scores[user])
        ]
        results = [reference(o, truth[user], 2) | reference(o, truth[user], 4) for o in orders]
        assert row == pytest.approx(mean(results), abs=1e-12)


def test_a_perfect_list_cut_short_has_ndcg_one(judge):
    assert judge(ranked({"u": "abc"}), taken({"u": "abc"}), k=2).metrics["ndcg@2"] == 1


def test_a_user_without_a_list_scores_zero(judge):
    result = judge(ranked({"u": "a"}), taken({"u": "a", "v": "b"}))
    assert result.metrics["recall@1"] == 0.5
    assert "1 of 2 users have no list" in result.notes


def test_input_order_does_not_favour_the_truth(judge):
    result = judge(scored({"u": [(f"i{n}", 1) for n in range(100)]}), taken({"u": ["i0"]}))
    assert result.metrics["hit@10"] == pytest.approx(0.1)


def test_a_candidate_listed_twice_counts_once_and_a_missing_score_is_last(judge):
    result = judge(
        scored({"u": [("c", ""), ("a", -1), ("a", -1), ("b", -2)]}), taken({"u": "ab"}), k=2
    )
    assert (result.metrics["recall@2"], result.metrics["ndcg@2"]) == (1, 1)
    assert "ignored 1 row" in result.notes


def test_k_defaults_to_the_longest_list_and_one_beyond_it_is_noted(judge):
    lists, truth = ranked({"u": "ab", "v": "abc"}), taken({"u": "b"})
    assert judge(lists, truth).metrics["ndcg@3"] == pytest.approx(0.631, abs=5e-4)
    result = judge(lists, truth, k=10)
    assert result.metrics["precision@10"] == pytest.approx(0.1)
    assert "no list has more than" in result.notes


def test_coverage_is_the_share_of_training_items_shown(judge):
    truth, train = taken({"u": "a", "v": "a"}), taken({"w": "abcdd"})
    result = judge(ranked({"u": "azc", "v": "ab", "unjudged": "d"}), truth, train, k=[2, 3])
    assert (result.metrics["coverage@2"], result.metrics["coverage@3"]) == (0.5, 0.75)
    tied = scored({user: [("a", 1), ("b", 1)] for user in "uv"})
    assert judge(tied, truth, train, k=1).metrics["coverage@1"] == pytest.approx(1.5 / 4)


def test_only_ratings_from_the_threshold_are_relevant(judge):
    truth = [{"user": u, "item": i, "rating": r} for u, i, r in ["ua2", "ub4", "va1"]]
    result = judge(ranked({"u": "ab", "v": "ab"}), truth, relevant_from=4)
    assert result.metrics["mrr@2"] == 0.5
    assert [row["user"] for row in result["users"]] == ["u"]


def test_an_item_taken_without_a_rating_is_relevant_as_in_training(judge):
    truth = {"text": "user,item,rating\nu,a,2\nu,b,\n"}
    assert judge(ranked({"u": "ab"}), truth, relevant_from=4).metrics["mrr@2"] == 0.5


def test_facts_identify_the_truth_and_the_candidates(judge):
    truth = taken({"u": "ab", "v": "c"})
    candidates = scored({"u": [("a", 1), ("c", 2)], "v": [("c", 1)]})
    facts = judge(candidates, truth).facts
    rescored = [row | {"score": 0} for row in candidates[::-1]]
    assert judge(rescored, truth[::-1] * 2).facts == facts
    assert judge(ranked({"u": "z"}), truth).facts == facts | {"candidates": "all"}
    other = judge(candidates[1:], taken({"u": "ac", "v": "b"})).facts
    assert {name for name in facts if facts[name] != other[name]} == {"truth", "candidates"}
    assert facts["users"] == "2"


@pytest.mark.parametrize(
    ("truth", "options", "message"),
    [
        ({"text": "user,item\nu,a\n", "catalogue": "book"}, {}, "book ids in `truth`"),
        (taken({"u": "a"}), {"relevant_from": 4}, "no rating column"),
        ([{"user": "u", "item": "a", "rating": 1}], {"relevant_from": 4}, "no rows that are rated"),
        (taken({"u": "a"}), {"k": [5, 5]}, "lists 5 twice"),
    ],
)
def test_refusals(judge, truth, options, message):
    assert message in judge(ranked({"u": "a"}), truth, refused=True, **options).notes
