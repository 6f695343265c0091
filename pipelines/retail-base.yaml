# What the retail pipelines share: a shop's purchases, cleaned and cut into monthly rounds, and the
# judging and writing of each customer's list. Alone, it recommends by user-kNN.
#
# Needs a log with a customer, an item and a date on each line, of 13 whole months or more:
#   sluice run retail-base --set data=online_retail_ii.csv.gz
name: retail-base
params:
  data: null
  encoding: UTF-8
  user_column: auto
  item_column: auto
  time_column: auto
  quantity_column: auto
  name_column: auto
  not_customers: NULL, null, \N, NA, N/A, NaN, nan, None, Guest, guest
  # Each of these is used if the log has such a column.
  price_column: Price
  stock_code_column: StockCode
  not_products: POST, DOT, C2, M, D, BANK CHARGES, ADJUST, ADJUST2, PADS, SP1002, TEST001, TEST002
  invoice_column: none # name it if a cancellation has a C before its number, and no negative quantity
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
  purchases:
    filter: clean.drop
    from: log
    where: # a price is read as text, so that it may have any currency
      - user in ${not_customers}
      - price matches ^[^1-9]*0[^1-9]*$ # free
      - price matches ^[^0-9]*-.*[0-9] # refunded
      - invoice starts_with C
      - stock_code in ${not_products}
    optional: [price, invoice, stock_code]
  lines: # every round sends these columns again, so they are few
    filter: clean.select
    from: purchases
    columns: [user, item, time]
    optional: time # `windows` says what to do without it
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
