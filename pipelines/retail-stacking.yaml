# Collaborative filtering stacked under a learner, with the comparisons of the paper that
# docs/retail.md describes. Each is an evaluating stage, and all but `mean_*` judge the log's last
# complete month:
#
#   mean_k3 ... mean_k20             user-kNN alone, on each of the last ten months and on average
#   k3 ... k20                       user-kNN alone
#   raw_tree, raw_network, raw_both  the learners on monthly purchase counts
#   tree, network, quality           the learners on ten windows' kNN scores; `quality` is their average
#
# Needs a log with a customer, an item and a date on each line, of 23 whole months or more:
#   sluice run retail-stacking --set data=online_retail_ii.csv.gz
name: retail-stacking
extends: retail-base.yaml
stages:
  windows: # eleven rounds: ten describe the month to learn from, and ten the month to predict
    scored: 10
    warm_up: 1
    final: false
  last_month: # the same rounds, of which only the last is scored
    filter: clean.windows
    from: lines
    scored: 1
    warm_up: 10
    test_users: known

  knn:
    filter: train.user_knn
    from: windows.train
    feedback: rows
    repeats: true
    ratings: share
    neighbors: [3, 6, 10, 15, 20]
  knn_top:
    filter: predict.top
    from: {model: knn, users: windows.test}
    signal: [k3, k6, k10, k15, k20]
    k: ${k}
  mean_k3: &monthly
    filter: evaluate.ranking
    from: {ranked: knn_top, truth: windows.test}
    signal: k3
    k: ${k}
    miss_rate: true
  mean_k6: {<<: *monthly, signal: k6}
  mean_k10: {<<: *monthly, signal: k10}
  mean_k15: {<<: *monthly, signal: k15}
  mean_k20: {<<: *monthly, signal: k20}
  k3: &alone {<<: *monthly, from: {ranked: knn_top, truth: last_month.test}}
  k6: {<<: *alone, signal: k6}
  k10: {<<: *alone, signal: k10}
  k15: {<<: *alone, signal: k15}
  k20: {<<: *alone, signal: k20}

  raw:
    filter: train.stack
    from: last_month.train
    learners: [tree, network]
    rounds: 1
    features: [history]
    examples: 200000
  raw_top:
    filter: predict.top
    from: {model: raw, users: last_month.test}
    signal: [average, tree, network]
    k: ${k}
  raw_tree: &raw {<<: *monthly, from: {ranked: raw_top, truth: last_month.test}, signal: tree}
  raw_network: {<<: *raw, signal: network}
  raw_both: {<<: *raw, signal: average}

  stack:
    filter: train.stack
    from: {rows: last_month.train, models: knn}
    learners: [tree, network]
    windows: 10
    rounds: 1
    features: []
    examples: 200000
    from_models: 100
    own: 0
    popular: 0
  top:
    from: {model: stack, users: last_month.test}
    signal: [average, tree, network]
  tree: &stacked {<<: *monthly, from: {ranked: top, truth: last_month.test}, signal: tree}
  network: {<<: *stacked, signal: network}
  quality: {<<: *stacked, signal: average}

  averaged:
    filter: clean.keep
    from: top
    where: signal = average
  backtest: {from: averaged}
  importance:
    filter: write.table
    from: stack.importance
    path: importance.csv
  fit: null
  names: null
  named: null
  recommendations: null
