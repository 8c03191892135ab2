graph [
  label "Quirks"
  node [
    id 0
    label "Equator & Meridian"
    Longitude 0.0
    Latitude 0.0
  ]
  node [
    id 1
    label "S&#227;o Tom&#233;"
    Longitude 9.0
    Latitude 0.0
  ]
  node [
    id 2
    label "None"
    hyperedge 1
  ]
  node [
    id 3
    label "None"
    Longitude 0.0
    Latitude 18.0
  ]
  node [
    id 4
    label "007"
  ]
  edge [
    source 0
    target 1
    LinkSpeedRaw 10000000000.0
  ]
  edge [
    source 1
    target 0
    LinkSpeedRaw 2500000000.0
  ]
  edge [
    source 1
    target 2
    id "e2"
  ]
  edge [
    source 0
    target 3
    LinkLabel "OC48/STM16"
  ]
  edge [
    source 3
    target 3
  ]
]
