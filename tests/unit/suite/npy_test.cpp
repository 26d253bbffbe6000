#include "harness/suite/npy.h"

#include <gmock/gmock.h>

namespace kassay {
namespace {

std::string npy_of_two(const std::string& descr, const std::string& data) {
  const std::string header = "{'descr': '" + descr + "', 'fortran_order': False, 'shape': (2,), }\n";
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header + data;
}

std::string as_f64(const Value& value) { return to_npy(value, DType::kF64); }

TEST(Npy, ReadsNarrowFloatsAsMlDtypesSavesThem) {
  // 1.5 and -2 in each format.
  const std::string expected = as_f64(parse_npy(npy_of_two("<f2", {0x00, 0x3e, 0x00, '\xc0'})));
  EXPECT_EQ(as_f64(parse_npy(npy_of_two("<V2", {'\xc0', 0x3f, 0x00, '\xc0'}), DType::kBF16)), expected);
  EXPECT_EQ(as_f64(parse_npy(npy_of_two("<V1", "\x3c\xc0"), DType::kE4M3)), expected);
  EXPECT_EQ(as_f64(parse_npy(npy_of_two("|V1", "\x3e\xc0"), DType::kE5M2)), expected);
  EXPECT_EQ(as_f64(parse_npy(npy_of_two("<f1", "\x3e\xc0"), DType::kE5M2)), expected);
}

TEST(Npy, DoesNotGuessWhatUntypedBytesAre) {
  for (const DType dtype : {DType::kF16, DType::kF32, DType::kE4M3}) {
    EXPECT_THAT([&] { parse_npy(npy_of_two("<V2", "abcd"), dtype); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("dtype is bf16")));
  }
}

}  // namespace
}  // namespace kassay
