#include "harness/inputs/spill.h"

#include <fcntl.h>

#include "harness/support/files.h"

namespace kassay {
namespace {

class Spiller {
 public:
  template <typename... Fields>
  void operator()(const Fields&... fields) {
    (move(fields), ...);
  }
  [[nodiscard]] bool had_room() const { return had_room_; }

 private:
  template <typename T>
  void move(const T& /*small*/) {}

  template <typename T>
  void move(const Array<T>& array) {
    const std::string_view bytes(reinterpret_cast<const char*>(array.data()), array.size() * sizeof(T));
    if (bytes.size() < kSmallestLargeArray || !had_room_) {
      return;
    }
    if (!folder_) {
      folder_.emplace();
    }
    const fs::path path = folder_->path() / std::to_string(files_++);
    had_room_ = try_write_file(path, bytes);
    if (had_room_) {
      const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
      back_array_by_file(array.data(), bytes.size(), file.get());
    }
  }

  void move(const Value& value) { (*this)(value.reals, value.integers, value.errors); }

  void move(const std::shared_ptr<const Gains>& gains) {
    if (gains) {
      Gains::visit_fields(*gains, *this);
    }
  }

  void move(const Expectations& expected) {
    for (const auto& [name, expectation] : expected) {
      Expectation::visit_fields(expectation, *this);
    }
  }

  std::optional<TemporaryFolder> folder_;  // A file's contents outlast its name, until its array is freed.
  int files_ = 0;
  bool had_room_ = true;
};

}  // namespace

bool spill(const TestCase& test_case) {
  Spiller spiller;
  spiller(test_case.image, test_case.expected);
  for (const auto& [name, hidden] : test_case.hidden) {
    spiller(*hidden);
  }
  for (const Expectations& expected : test_case.expected_by_tighter_models) {
    spiller(expected);
  }
  return spiller.had_room();
}

bool spill(const Expectations& expected) {
  Spiller spiller;
  spiller(expected);
  return spiller.had_room();
}

}  // namespace kassay
