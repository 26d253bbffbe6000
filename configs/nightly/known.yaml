# Findings that are reported upstream, and should not fail the night meanwhile. An entry looks like this:
#
#   - suite: host_gemm
#     condition: dtype == "bf16" and threads == 3
#     signature: as the report gives it
#     link: https://example.org/issues/123
#     expiry: 2027-06-30
version: 1
known: []
