// How kassay calls the library that it builds from a C++ reference.
#pragma once

#include <cstdint>

struct KassayTensor {
  const char* name;
  void* data;
  const std::int64_t* shape;
  std::int64_t rank;
  std::int64_t size;
  std::int64_t is_integer;
};

// Returns null, or what went wrong.
using KassayReference = const char*(const KassayTensor* inputs, std::int64_t input_count, const KassayTensor* outputs,
                                    std::int64_t output_count);
