import pytest


def test_the_most_frequent_name_wins_and_then_the_first(alone):
    rows = "item,name\na,typo\nb,one\na,Mug\nc,\na,\na,\na,Mug\nb,two\n"
    assert alone("clean.names", {"rows": rows}, ["items"])["items"] == [
        {"item": "a", "name": "Mug"},
        {"item": "b", "name": "one"},
        {"item": "c", "name": None},
    ]


def test_rows_without_names_give_just_the_items(alone):
    got = alone("clean.names", {"rows": "user,item\nu,a\nv,b\nv,a\n"}, ["items"])
    assert got["items"] == [{"item": "a"}, {"item": "b"}]


@pytest.mark.parametrize(
    ("name", "named"), [("Mrs {who}", False), ("Cup {what}, size {who}", True), ("Cup", True)]
)
def test_an_item_is_never_named_after_a_customer(alone, name, named):
    lines = [
        f'{what},"{name.format(who=who, what=what)}"\n' for who in range(4) for what in range(4)
    ]
    got = alone("clean.names", {"rows": "item,name\n" + "".join(lines)}, ["items"])
    assert ("name" in got["items"][0]) == named
