%YAML 1.2
---
name: >-
  two
  lines
? [a]
: !!str {b: 'c
...
