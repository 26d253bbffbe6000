# A night that runs as it stands: the host suites, on this machine's C++ compiler at two levels of optimisation.
# docs/nightly.md has every key, and a compiler that is built from its repository and bisected.
version: 1
suites: [../host]
out: ../../kassay-out/nightly
known: known.yaml
options: [--timeout, 60]
compilers:
  - name: default
  - name: native
    compiler: {host: ./native-c++}
