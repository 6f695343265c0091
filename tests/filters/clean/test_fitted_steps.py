import numpy as np
import pytest

VALUES = np.array([1, 10, 2.5, 2.5, 7, 40])
TRAIN = "id,x\n" + "".join(f"a,{value}\n" for value in VALUES) + "b,\n"
TEST = "id,x\nc,1000\nd,\n"


@pytest.fixture
def step(alone):
    def run(name, rows=TRAIN, test=TEST, **options):
        inputs = {"rows": rows, "test": test}
        return alone(name, inputs, list(inputs), **({"columns": "x"} | options))

    return run


def column(rows):
    return [row["x"] for row in rows]


@pytest.mark.parametrize(
    ("method", "fill"), [("median", np.median(VALUES)), ("mean", VALUES.mean())]
)
def test_the_fill_is_learned_from_training_rows_only(step, method, fill):
    result = step("clean.impute", method=method)
    assert column(result["rows"]) == pytest.approx([*VALUES, fill])
    assert column(result["test"]) == pytest.approx([1000, fill])
    assert "filled 1 row of `test`" in result.notes


def test_mode_and_constant_keep_text_as_text(step):
    assert column(step("clean.impute", method="mode")["test"]) == ["1000", "2.5"]
    assert column(step("clean.impute", method="constant", value="007")["test"]) == ["1000", "007"]


def test_mode_keeps_long_integers_exact(step):
    rows = {"text": f"id,x\na,{2**60 + 1}\nb,\n", "as": "table", "types": {"x": "integer"}}
    assert column(step("clean.impute", rows, method="mode")["rows"]) == [2**60 + 1] * 2


@pytest.mark.parametrize(
    ("method", "scale"),
    [
        ("standard", lambda x: (x - VALUES.mean()) / VALUES.std()),
        ("min_max", lambda x: (x - 1) / 39),
        ("robust", lambda x: (x - np.median(VALUES)) / np.ptp(np.percentile(VALUES, [25, 75]))),
        ("log", np.log1p),
    ],
)
def test_the_scale_is_learned_from_training_rows_only(step, method, scale):
    result = step("clean.scale", method=method)
    assert column(result["rows"]) == pytest.approx([*scale(VALUES), None])
    assert column(result["test"]) == pytest.approx([scale(1000), None])


def test_a_constant_column_scales_to_zero(step):
    assert column(step("clean.scale", "id,x\na,0.1\nb,0.1\nc,0.1\n")["rows"]) == [0, 0, 0]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("clean.impute", {"method": "constant"}, "needs a `value`"),
        ("clean.impute", {"value": "0"}, "needs `method: constant`"),
        ("clean.impute", {"columns": "id"}, "'a', which is not a number"),
        ("clean.impute", {"rows": "id,x\na,\n"}, "no values to learn from"),
        ("clean.scale", {"columns": ["x", "x"]}, "lists 'x' twice"),
        ("clean.scale", {"test": "id,y\na,1\n"}, "input `test`: unknown column 'x'"),
        ("clean.scale", {"test": "id,x\na,-2\n", "method": "log"}, "no negative numbers"),
    ],
)
def test_refusals(step, name, options, message):
    assert message in step(name, refused=True, **options).notes


def test_an_output_needs_its_input(alone):
    result = alone("clean.scale", {"rows": TRAIN}, ["test"], columns="x", refused=True)
    assert "nothing feeds the input" in result.notes
