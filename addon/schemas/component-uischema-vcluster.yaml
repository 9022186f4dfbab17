# A join-cluster step sets these.
- jsonKey: join
  disable: true
