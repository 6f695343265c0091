"""Makes habits.json with NumPy; run it with PYTHONPATH=tools.

The log is that of test_habits.c. Each feature is summed over all pairs, with unequal weights."""

import json
from pathlib import Path

import numpy as np
from bench.peers.habits import Habits, Window

USERS, ITEMS, ROWS = 150, 60, 16000

state = 1


def draw(limit):
    global state
    state = state * 48271 % 2147483647
    return state % limit


amounts = {}
for _ in range(ROWS):
    user = draw(1 + draw(USERS - 1))
    item = draw(1 + draw(ITEMS - 1))
    age = 1 + (user + 11 * draw(35)) % 380
    age = 1 + age % 100 if item % 7 == 3 else age
    amounts[user, item, age] = amounts.get((user, item, age), 0) + 1 + draw(12)

keys = sorted(amounts, key=lambda key: (key[0], key[1], -key[2]))
window = Window(*np.array(keys).T, np.array([amounts[key] for key in keys], float), USERS, ITEMS)
habits = Habits(window)
pairs = np.arange(USERS * ITEMS)
weights = 1 + pairs % 17
sums = {
    name: [int(weights @ np.isnan(values)), float(f"{np.nansum(weights * values):.9g}")]
    for name, values in habits.describe(*np.divmod(pairs, ITEMS)).items()
}
sums["proposed"] = int(np.unique(habits.propose(np.arange(USERS), 4, 3)).sum())
lines = [f" {json.dumps(name)}: {json.dumps(value)}" for name, value in sums.items()]
Path(__file__).with_name("habits.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
