# Each customer's three likeliest purchases for next month: boosted trees over their own repeats,
# each item's trend and season, and user-kNN. docs/retail.md has the method. It writes
#
#   recommendations.csv  for the month that follows the log's last day, with the products' names
#   model.sluice         the model that made them
#   backtest.csv         the lists for each of the last ten whole months, which `quality` judges
#   importance.csv       how much each input mattered
#
# Needs a log with a customer, an item and a date on each line, of 13 whole months or more:
#   sluice run retail-next-month --set data=online_retail_ii.csv.gz
name: retail-next-month
extends: retail-base.yaml
stages:
  lines:
    columns: [user, item, time, count]
    optional: [time, count]
  windows: # the log's first months give shorter windows, which are only learned from
    warm_up: 12
    shortest: 2
  neighbors:
    filter: train.user_knn
    from: windows.train
    feedback: rows
    repeats: true
    ratings: share
    neighbors: 20
  fit: null
  stack:
    filter: train.stack
    from: {rows: windows.train, models: neighbors}
    own: 12
    popular: 3
    from_models: 3
    rounds: 12
    refit: 3
    trees: 40
    depth: 5
    bins: 32
    learning_rate: 0.18
    input_share: 0.5
    leaf_weight: 10
    l2: 10
    variety: 0.7
  top:
    from: {model: stack, users: windows.test}
  save:
    filter: write.model
    from: {model: stack, items: names}
  importance:
    filter: write.table
    from: stack.importance
    path: importance.csv
    rounds: final
