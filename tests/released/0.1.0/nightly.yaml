version: 1
suites: [scale.yaml]
out: nights
history: history.sqlite
known: known.yaml
options: [--launches, 2]
compilers:
  - name: trunk
    compiler: {host: ./bad}
