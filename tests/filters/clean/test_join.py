import pytest

ROWS = "shop,code\nx,007\ny,7\nx,9\nx,\nx,007\n"
NAMES = "code,name\n7,seven\n007,bond\n,nameless\n"


@pytest.fixture
def join(alone):
    def run(rows=ROWS, other=NAMES, **options):
        return alone("clean.join", {"rows": rows, "with": other}, **({"on": "code"} | options))

    return run


def names(result):
    return [row["name"] for row in result["rows"]]


def test_rows_keep_their_order_and_the_unmatched_are_reported(join):
    result = join()
    assert names(result) == ["bond", "seven", None, None, "bond"]
    assert "kept 2 rows with no match on code" in result.notes
    assert names(join(unmatched="drop")) == ["bond", "seven", "bond"]


def test_a_key_of_two_columns(join):
    other = "code,shop,name,extra\n007,y,wrong,1\n007,x,right,1\n7,y,other,1\n"
    result = join(other=other, on=["shop", "code"], columns="name")
    assert names(result) == ["right", "other", None, None, "right"]
    assert list(result["rows"][0]) == ["shop", "code", "name"]


def test_a_typed_key_matches_its_text(join):
    rows = {"text": "shop,code\nx,7.0\n", "as": "table", "types": {"code": "number"}}
    assert names(join(rows)) == ["seven"]


def test_ids_of_another_catalogue_are_refused(join):
    books = {"text": "user,item\nu,17\n", "catalogue": "book"}
    albums = {"text": "item,name\n17,Blue\n", "as": "items", "catalogue": "album"}
    assert "book ids in `rows`, but album ids" in join(books, albums, on="item", refused=True).notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"other": NAMES + "7,again\n"}, "more than one row for code '7'"),
        ({"unmatched": "refuse"}, "no row for code '9'"),
        ({"other": "code,shop\n7,z\n"}, "both inputs have a column 'shop'"),
        ({"on": "shop"}, "input `with`: unknown column 'shop'"),
    ],
)
def test_refusals(join, options, message):
    assert message in join(refused=True, **options).notes
