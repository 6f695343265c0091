# A log on which a graph network can be trained to the end, several times, within a minute.
# Half is held out, which steadies the judging.
name: small
extends: million.yaml
stages:
  log: {users: 3000, items: 800, rows: 160000}
  split: {test: 0.5}
