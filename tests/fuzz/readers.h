// What the fuzzers feed, and the unit tests replay. Each reader says whether it accepted its input; any exception
// other than its documented refusal escapes.
#pragma once

#include <map>
#include <string>

#include "harness/suite/npy.h"
#include "harness/suite/variant.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/toolchains/binary.h"

namespace kassay::fuzz {

inline void require(bool condition, const char* promise) {
  if (!condition) {
    throw std::logic_error(promise);
  }
}

// The suite is taken to lie beside the starter kernel, so that `source: kernel.cpp` is found.
inline bool read_suite(const std::string& bytes) {
  constexpr double kMostVariantsToExpand = 64;
  try {
    const Suite suite = parse_suite(bytes, KASSAY_SOURCE_DIR "/harness/cli/starters/host/fuzzed.yaml");
    double variants = 1;
    for (const auto& axis : suite.axes) {
      variants *= static_cast<double>(axis.points.size());
    }
    return variants > kMostVariantsToExpand || !shard_of(select_variants({suite}, {}), 1, 2).empty();
  } catch (const UsageError&) {
    return false;
  }
}

inline bool read_expression(const std::string& bytes) {
  const auto tensor = [](const Shape& shape, DType dtype) { return Object{share(make_value(shape, dtype, true))}; };
  const Scope scope{{"a", tensor({4, 6}, DType::kF16)},
                    {"b", tensor({6, 4}, DType::kF32)},
                    {"i", tensor({4}, DType::kI32)},
                    {"n", Object{integer_constant(4)}}};
  try {
    evaluate(Expression(bytes), scope);
    return true;
  } catch (const ExpressionError&) {
    return false;
  }
}

inline bool read_npy(const std::string& bytes) {
  Value value;
  try {
    value = parse_npy(bytes);
  } catch (const std::runtime_error&) {
    return false;
  }
  const std::string written = to_npy(value, value.dtype);
  require(to_npy(parse_npy(written), value.dtype) == written, "an array must survive being written and read");
  return true;
}

// Tried as a whole file, then as the body under a true checksum, which a fuzzer would never guess.
inline bool read_binary(const std::string& bytes) {
  for (const auto& file : {bytes, "kassay-binary 1\n" + hash_text(bytes) + "\n" + bytes}) {
    Binary binary;
    try {
      binary = parse_binary(file);
    } catch (const std::runtime_error&) {
      continue;
    }
    require(parse_binary(serialise(binary)).files == binary.files, "a binary must survive being written and read");
    return true;
  }
  return false;
}

// By the name of their folder under cases/.
inline const std::map<std::string, bool (*)(const std::string&)> kReaders{
    {"suite", read_suite}, {"expression", read_expression}, {"npy", read_npy}, {"binary", read_binary}};

}  // namespace kassay::fuzz
