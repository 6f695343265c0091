# Trains on a travel log, and serves a map where anyone can sign up and plan a trip.
#
# Needs the data of places.yaml. `make demo DEMO=places` invents some, and runs it.
name: demo-places
extends: places.yaml
params:
  port: 8080
  state: sluice-state
  tiles: "" # see docs/map.md
  tiles_credit: ""
stages:
  page:
    filter: serve
    from: {model: fit, items: places}
    port: ${port}
    state: ${state}
    accounts: true
    tiles: ${tiles}
    tiles_credit: ${tiles_credit}
    notice: "This is a demonstration on generated data: the places and their visitors are not real."
