# A generated shop's log: 24 months of baskets, with repeat purchases.
name: shop
params: {users: 19383, items: 4386, rows: 28500000}
stages:
  log:
    filter: ingest.sample
    users: ${users}
    items: ${items}
    rows: ${rows}
    repeats: 0.65
    basket: 12
    regulars: true
  save: {filter: write.table, from: log, path: log.csv, columns: [user, item, time]}
