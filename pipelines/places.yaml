# Places to go, from the AI-Hub domestic travel log. See docs/places.md.
#
# Needs a folder that holds the visit and traveller tables of any number of regions, at any depth:
#   tools/travel_log.py invented-log
#   sluice run places --set data=invented-log
name: places
params:
  data: null
  encoding: UTF-8
  encodings: {} # of the files that differ, as in {방문지정보_A.csv: CP949}
  k: 10
  objective: hidden # or label, the paper's own
  # What the graphs hold: both those that the network learns from, and those that are shown.
  profile: [gender, age, household, companions] # destination may be added
  node_values: [stay, revisit, recommend] # in a clique
  edge_values: [stay, revisit, recommend, satisfaction] # in a star
  weight: satisfaction
  graphml: false # true exports the graphs
stages:
  log:
    filter: ingest.table
    path: ${data}/**/tn_visit_area_info_*.csv*
    encoding: ${encoding}
    encodings: ${encodings}
    as: table
    keep: none # so no address is read
    columns:
      trip: TRAVEL_ID
      order: VISIT_ORDER
      item: VISIT_AREA_NM
      kind: VISIT_AREA_TYPE_CD
      latitude: Y_COORD
      longitude: X_COORD
      stay: RESIDENCE_TIME_MIN
      satisfaction: DGSTFN
      revisit: REVISIT_INTENTION
      recommend: RCMDTN_INTENTION
    types:
      order: integer
      kind: integer
      latitude: number
      longitude: number
      stay: number
      satisfaction: number
      revisit: number
      recommend: number
    # Homes go here, not in a later stage: whatever a stage emits is kept in the cache.
    drop:
      - kind in 21, 22, 23 # homes and offices
      - kind in 9, 24 # stations and lodgings
      - kind is missing # this and an unknown kind may be a home
      - kind not in 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13
      - item is missing
      - item matches [[:cntrl:]] # stray quotes can swallow other rows
      - item in 집, 숙소, 친구/친지집
      - item matches 아파트|오피스텔|호선|펜션|호텔|친척집|사무실|터미널|정류장|공항
  panel:
    filter: ingest.table
    path: ${data}/**/tn_traveller_master_*.csv*
    encoding: ${encoding}
    encodings: ${encodings}
    as: users
    keep: none
    columns:
      user: TRAVELER_ID
      gender: GENDER
      age: AGE_GRP
      household: FAMILY_MEMB
      companions: TRAVEL_COMPANIONS_NUM
      destination: TRAVEL_STATUS_DESTINATION
    types: {age: number, household: number, companions: number}
  travellers: {filter: clean.duplicates, from: panel, by: user}
  owned: # a trip's id is two characters and its traveller's id
    filter: clean.recode
    from: log
    column: trip
    pattern: ^..(.+)
    into: user
  distinct: {filter: clean.duplicates, from: owned, by: [trip, order, item]}
  visits:
    filter: clean.join
    from: {rows: distinct, with: travellers}
    "on": user
    unmatched: drop

  # `people.test` are the new travellers, whom no model trains on. Of both the known and the new,
  # some visits are hidden: `known.test` and `new.test`.
  people: {filter: clean.split, from: visits, by: users, test: 0.1}
  known: {filter: clean.split, from: people.train, by: random, test: 0.2}
  new: {filter: clean.split, from: people.test, by: random, test: 0.2}
  filled: # `filled` is what to train on, and `filled.test` the histories of the new travellers
    filter: clean.impute
    from: {rows: known.train, test: new.train}
    columns: [stay, satisfaction, revisit, recommend]

  sightings: {filter: clean.select, from: filled, columns: [item, kind, latitude, longitude]}
  located: # a name that is in several spots stands where it was visited most
    filter: clean.duplicates
    from: sightings
    by: item
    merge: {kind: mode}
    together: [latitude, longitude]
  places:
    filter: clean.recode
    from: located
    column: kind
    labels:
      1: nature
      2: history or religion
      3: culture
      4: commercial district
      5: leisure and sport
      6: theme park
      7: trail
      8: festival
      10: shop
      11: restaurant or cafe
      12: other
      13: hands-on activity

  # For the report and for export only: `fit` builds its own, without the visits that it hides.
  shown_cliques:
    filter: graph.clique
    from: filled
    values: ${node_values}
    weight: ${weight}
    most_visits: 100
  shown_stars:
    filter: graph.star
    from: filled
    values: ${edge_values}
    weight: ${weight}
    profile: ${profile}
  export_cliques:
    filter: write.graphml
    from: shown_cliques
    path: cliques.graphml
    when: ${graphml}
  export_stars:
    filter: write.graphml
    from: shown_stars
    path: stars.graphml
    when: ${graphml}

  fit: # docs/gnn.md has the layers; places-*.yaml are the paper's networks
    filter: train.gnn
    from: {rows: filled, users: travellers, items: places}
    graph: star
    values: ${edge_values}
    weight: ${weight}
    profile: ${profile}
    objective: ${objective}
    layers:
      - embed dropout=0.3
      - sage 64 relu residual
  popular: {filter: train.popular, from: filled}
  shared: # EASE inverts a matrix of places by places, and learns little of a place with one visitor
    filter: clean.min_count
    from: filled
    per_user: 1
    per_item: 2
  ease: {filter: train.ease, from: shared}

  # Each model is judged on the hidden visits of known travellers, then of new ones.
  top: {filter: predict.top, from: {model: fit, users: known.test}, k: "${k}"}
  quality:
    filter: evaluate.ranking
    from: {ranked: top, truth: known.test, train: filled}
    k: ${k}
  top_new:
    filter: predict.top
    from: {model: fit, users: new.test, history: filled.test}
    k: ${k}
  quality_new:
    filter: evaluate.ranking
    from: {ranked: top_new, truth: new.test, train: filled}
    k: ${k}
  top_popular: {filter: predict.top, from: {model: popular, users: known.test}, k: "${k}"}
  quality_popular:
    filter: evaluate.ranking
    from: {ranked: top_popular, truth: known.test, train: filled}
    k: ${k}
  top_new_popular:
    filter: predict.top
    from: {model: popular, users: new.test, history: filled.test}
    k: ${k}
  quality_new_popular:
    filter: evaluate.ranking
    from: {ranked: top_new_popular, truth: new.test, train: filled}
    k: ${k}
  top_ease: {filter: predict.top, from: {model: ease, users: known.test}, k: "${k}"}
  quality_ease:
    filter: evaluate.ranking
    from: {ranked: top_ease, truth: known.test, train: filled}
    k: ${k}
  top_new_ease:
    filter: predict.top
    from: {model: ease, users: new.test, history: filled.test}
    k: ${k}
  quality_new_ease:
    filter: evaluate.ranking
    from: {ranked: top_new_ease, truth: new.test, train: filled}
    k: ${k}
  # The same new travellers and hidden visits, from the profile alone.
  top_profile: {filter: predict.top, from: {model: fit, users: new.test}, k: "${k}"}
  quality_profile:
    filter: evaluate.ranking
    from: {ranked: top_profile, truth: new.test, train: filled}
    k: ${k}

  recommendations: {filter: write.table, from: top, path: recommendations.csv}
  save:
    filter: write.model
    from: {model: fit, items: places}
