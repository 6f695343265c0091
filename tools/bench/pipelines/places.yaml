# The cleaned tables of a travel log, and the hidden visits of its known travellers.
extends: ../../../pipelines/places.yaml
stages:
  fit: {epochs: 1, validation: 0}
  visits_file:
    filter: write.table
    from: filled
    path: visits.csv
    columns: [user, item, stay, revisit, recommend, satisfaction]
  users_file:
    filter: write.table
    from: travellers
    path: users.csv
    columns: [user, gender, age, household, companions]
  items_file: {filter: write.table, from: places, path: items.csv}
  test_file: {filter: write.table, from: known.test, path: test.csv, columns: [user, item]}
