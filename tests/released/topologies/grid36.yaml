# Boyan and Littman's irregular 6x6 grid, as Mellouk uses it, with traffic among four routers.
# A router's name is 6 x row + column. Only 20-21 and 32-33 join the two halves.
protocol: kocra

defaults:
  link: {rate: 512kbps, delay: 1ms, queue: 100}

traffic:
  - {matrix: uniform, among: [0, 5, 24, 29], load: 0.55}

routers:
  0: {position: [0, 0]}
  1: {position: [1, 0]}
  2: {position: [2, 0]}
  3: {position: [3, 0]}
  4: {position: [4, 0]}
  5: {position: [5, 0]}
  6: {position: [0, 1]}
  7: {position: [1, 1]}
  8: {position: [2, 1]}
  9: {position: [3, 1]}
  10: {position: [4, 1]}
  11: {position: [5, 1]}
  12: {position: [0, 2]}
  13: {position: [1, 2]}
  14: {position: [2, 2]}
  15: {position: [3, 2]}
  16: {position: [4, 2]}
  17: {position: [5, 2]}
  18: {position: [0, 3]}
  19: {position: [1, 3]}
  20: {position: [2, 3]}
  21: {position: [3, 3]}
  22: {position: [4, 3]}
  23: {position: [5, 3]}
  24: {position: [0, 4]}
  25: {position: [1, 4]}
  26: {position: [2, 4]}
  27: {position: [3, 4]}
  28: {position: [4, 4]}
  29: {position: [5, 4]}
  30: {position: [0, 5]}
  31: {position: [1, 5]}
  32: {position: [2, 5]}
  33: {position: [3, 5]}
  34: {position: [4, 5]}
  35: {position: [5, 5]}

links:
  - [0, 1]
  - [0, 6]
  - [1, 2]
  - [1, 7]
  - [2, 8]
  - [3, 4]
  - [3, 9]
  - [4, 5]
  - [4, 10]
  - [5, 11]
  - [6, 7]
  - [6, 12]
  - [7, 8]
  - [7, 13]
  - [8, 14]
  - [9, 10]
  - [9, 15]
  - [10, 11]
  - [10, 16]
  - [11, 17]
  - [12, 13]
  - [12, 18]
  - [13, 14]
  - [13, 19]
  - [14, 20]
  - [15, 16]
  - [15, 21]
  - [16, 17]
  - [16, 22]
  - [17, 23]
  - [18, 19]
  - [18, 24]
  - [19, 20]
  - [19, 25]
  - [20, 21]
  - [20, 26]
  - [21, 22]
  - [21, 27]
  - [22, 23]
  - [22, 28]
  - [23, 29]
  - [24, 30]
  - [25, 26]
  - [27, 28]
  - [29, 35]
  - [30, 31]
  - [31, 32]
  - [32, 33]
  - [33, 34]
  - [34, 35]
