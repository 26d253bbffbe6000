version: 1
known:
  - suite: scale
    condition: unroll == 4
    signature: "y: not written"
    link: https://example.org/issues/1
    expiry: 2099-01-01
