"""sluice graph."""

import re

EDGES = {
    ("ratings", "split", ""),
    ("split", "fit", "train"),
    ("fit", "top", "model"),
    ("split", "top", "test as users"),
    ("top", "quality", "ranked"),
    ("split", "quality", "test as truth"),
    ("top", "save", ""),
}


def test_mermaid(desk):
    text = desk.sluice("graph", "p.yaml", "--set", "model=popular").stdout
    assert text.startswith("flowchart LR\n")
    assert '["fit<br/>train.popular"]' in text
    names = dict(re.findall(r'(s\d+)\["(\w+)<br/>', text))
    edges = re.findall(r'(s\d+) -->(?:\|"(.*)"\|)? (s\d+)', text)
    assert {(names[start], names[end], label) for start, label, end in edges} == EDGES


def test_dot(desk):
    text = desk.sluice("graph", "p.yaml", "--format", "dot").stdout
    edges = re.findall(r'"(\w+)" -> "(\w+)" \[label="(.*)"\];', text)
    assert set(edges) == EDGES


def test_it_needs_no_data_but_does_need_sound_wiring(desk):
    drawn = desk.sluice("graph", "p.yaml").stdout
    assert desk.sluice("graph", "p.yaml", "--set", "data=absent.csv").stdout == drawn
    desk.edit("data: ratings.csv", "data: null")
    assert desk.sluice("graph", "p.yaml").stdout == drawn
    assert "cycle" in desk.sluice("graph", "p.yaml", "--set", "fit.from=top", status=2).stderr


def test_users_text_stays_text(desk):
    desk.edit("params:", 'name: "a\\" {\\n b\\\\"\nparams:')
    desk.edit("  save:", "  end:")
    desk.edit("  quality:", "  __a_b__:")
    dot = desk.sluice("graph", "p.yaml", "--format", "dot").stdout
    assert dot.startswith('digraph "a\\" {  b\\\\" {\n')
    mermaid = desk.sluice("graph", "p.yaml").stdout
    assert 's5["end<br/>' in mermaid
    assert 's4["#95;#95;a_b_#95;<br/>' in mermaid


def test_a_param_that_only_options_use_is_not_called_unused(desk):
    assert desk.sluice("graph", "nightly").stderr == ""
