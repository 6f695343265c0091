LOG = "user,item\n" + "".join(f"u{at % 2000},i{at}\n" for at in range(6000))


def kept(alone, text=LOG, **options):
    return [row["user"] for row in alone("clean.sample", {"rows": text}, **options)["rows"]]


def test_it_keeps_every_row_of_about_that_share_of_the_users(alone):
    users = kept(alone, share=0.3)
    assert 520 < len(set(users)) < 680  # four deviations
    assert users == [f"u{at}" for at in range(2000) if f"u{at}" in set(users)] * 3

    backwards = "user,age\n" + "".join(f"u{at},1\n" for at in reversed(range(2000)))
    assert set(kept(alone, backwards, share=0.1)) < set(users)
    assert set(kept(alone, share=0.3, seed=1)) != set(users)


def test_rows_without_an_id_stay_and_an_unknown_column_is_refused(alone):
    assert kept(alone, "user,item\nu,a\n,b\n", share=1e-9) == [None]
    assert "'item'" in alone("clean.sample", {"rows": LOG}, refused=True, share=1, by="itme").notes
