# What the retail pipelines share: a shop's purchases, cleaned and cut into monthly rounds, and the
# judging and writing of each customer's list. Alone, it recommends by user-kNN.
#
# Needs a log with a customer, an item and a date on each line, of 13 whole months or more:
#   sluice run pipelines/retail-base.yaml --set data=online_retail_ii.csv.gz
name: retail-base
params:
  data: null
  encoding: UTF-8
  user_column: auto
  item_column: auto
  time_column: auto
  quantity_column: auto
  name_column: auto
  # Each of these three is used if the log has such a column.
  price_column: Price
  invoice_column: Invoice
  stock_code_column: StockCode
  k: 3
stages:
  log: # drops the lines without a customer, and returns
    filter: ingest.table
    path: ${data}
    encoding: ${encoding}
    columns:
      user: ${user_column}
      item: ${item_column}
      time: ${time_column}
      count: ${quantity_column}
      rating: none
    optional:
      name: ${name_column}
      price: ${price_column}
      invoice: ${invoice_column}
      stock_code: ${stock_code_column}
    types: {price: number}
  purchases:
    filter: clean.keep
    from: log
    where:
      - price > 0
      - invoice not starts_with C # a cancellation
      - stock_code matches ^[0-9] # not postage or a fee
    optional: [price, invoice, stock_code]
  lines: # every round sends these columns again, so they are few
    filter: clean.select
    from: purchases
    columns: [user, item, time]
  windows:
    filter: clean.windows
    from: lines
    scored: 10
    test_users: known
    final: true
  fit:
    filter: train.user_knn
    from: windows.train
    feedback: rows
    repeats: true
    ratings: share
    neighbors: [3, 6, 10, 15, 20]
  top:
    filter: predict.top
    from: {model: fit, users: windows.test}
    k: ${k}
  quality:
    filter: evaluate.ranking
    from: {ranked: top, truth: windows.test}
    k: ${k}
    miss_rate: true
  backtest:
    filter: write.table
    from: top
    path: backtest.csv
    rounds: scored
    columns: [user, rank, item]
  names:
    filter: clean.names
    from: purchases
  named:
    filter: clean.join
    from: {rows: top, with: names}
    "on": item
  recommendations:
    filter: write.table
    from: named
    path: recommendations.csv
    rounds: final
