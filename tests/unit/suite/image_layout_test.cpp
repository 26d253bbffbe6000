#include <gmock/gmock.h>

#include "harness/suite/invocation.h"
#include "harness/support/error.h"
#include "harness/support/locations.h"

namespace kassay {
namespace {

// x is laid out as `layout` says, and y is dense.
Invocation with_layout_of_x(const std::string& layout) {
  const std::string text =
      "kernel: {toolchain: host, source: kernel.cpp, entry: k}\n"
      "args:\n"
      "  - {name: x, dtype: f32, " +
      layout +
      "}\n"
      "  - {name: y, dtype: f32, shape: [1], role: out}\n"
      "reference: {y: sum(x)}\n";
  return resolve(select_variants({parse_suite(text, data_folder() / "starters/host/fake.yaml")}, {}).front());
}

TEST(ImageLayoutTest, ShortGapsAreStored) {
  const Invocation padded = with_layout_of_x("shape: [8, 5], strides: [100000, 1]");
  EXPECT_FALSE(padded.layout->is_sparse());
  EXPECT_EQ(padded.image_bytes, padded.layout->whole_bytes);
  EXPECT_EQ(padded.args[1].position_in_image(), padded.args[1].at);
}

TEST(ImageLayoutTest, EveryElementOfASparseTensorHasAPlaceOfItsOwn) {
  const Invocation far = with_layout_of_x("shape: [3, 4, 5], strides: [1, 3000000001, 70000], offset: 4294967299");
  ASSERT_TRUE(far.layout->is_sparse());
  EXPECT_LT(far.image_bytes, 1 << 20);
  const Arg& x = far.args[0];
  std::set<std::int64_t> places{far.args[1].position_in_image()};
  for (std::int64_t i = 0; i < 60; ++i) {
    const std::int64_t bytes = 4 * (i / 20 + i / 5 % 4 * 3000000001 + i % 5 * 70000);
    const std::int64_t place = x.position_in_image(bytes);
    EXPECT_EQ(far.layout->whole_position(place), x.at + bytes);
    EXPECT_EQ(place % kBufferAlignment, (x.at + bytes) % kBufferAlignment);
    places.insert(place);
  }
  EXPECT_EQ(places.size(), 61);
  EXPECT_LT(*places.rbegin(), far.image_bytes);
}

TEST(ImageLayoutTest, TheLastRowKeepsItsPadding) {
  const Invocation padded = with_layout_of_x("shape: [3, 5], strides: [32, 1]");
  const Buffer& x = padded.layout->buffers[0];
  EXPECT_EQ(x.end - x.begin, 3 * 32 * 4);
}

TEST(ImageLayoutTest, ASpanHasALimit) {
  EXPECT_THROW(with_layout_of_x("shape: [3], strides: [1000000000000000]"), UsageError);
}

}  // namespace
}  // namespace kassay
