#include "harness/inputs/expected_bytes.h"

#include <algorithm>

namespace kassay {
namespace {

template <typename T>
concept Flat = std::is_trivially_copyable_v<T>;

template <typename T>
concept FlatArray = Flat<typename T::value_type> && requires(T array) { array.data(); };

// One list of fields serves both the writer and the reader.
template <typename Archive, typename T>
void visit_parts(Archive& archive, T& whole) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, Expected>) {
    archive(whole.outputs, whole.trace, whole.why_untraced, whole.noise, whole.rough, whole.context.overflow_bits,
            whole.context.inexact_bits, whole.context.undefined);
  } else if constexpr (std::is_same_v<Plain, Trace>) {
    archive(whole.jumps, whole.products, whole.approximations, whole.outputs);
  } else if constexpr (std::is_same_v<Plain, Value>) {
    archive(whole.shape, whole.dtype, whole.reals, whole.integers, whole.errors, whole.constant, whole.computed,
            whole.signed_zeros);
  } else {
    Plain::visit_fields(whole, archive);
  }
}

class FieldWriter {
 public:
  template <typename... Fields>
  void operator()(const Fields&... fields) {
    (write(fields), ...);
  }

  std::string bytes;

 private:
  template <typename T>
  void write(const T& field) {
    if constexpr (Flat<T>) {
      bytes.append(reinterpret_cast<const char*>(&field), sizeof(T));
    } else if constexpr (FlatArray<T>) {
      write(field.size());
      bytes.append(reinterpret_cast<const char*>(field.data()), field.size() * sizeof(field[0]));
    } else {
      visit_parts(*this, field);
    }
  }

  template <typename Key, typename T>
  void write(const std::map<Key, T>& entries) {
    write(entries.size());
    for (const auto& [key, value] : entries) {
      (*this)(key, value);
    }
  }

  void write(const std::set<Integer>& numbers) { write(std::vector<Integer>(numbers.begin(), numbers.end())); }

  void write(const std::shared_ptr<const Gains>& gains) {
    write(gains != nullptr);
    if (gains) {
      write(*gains);
    }
  }
};

class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  template <typename... Fields>
  void operator()(Fields&... fields) {
    (read(fields), ...);
  }

 private:
  std::string_view take(std::size_t count, std::size_t bytes_each) {
    if (count > rest_.size() / bytes_each) {
      throw std::runtime_error("it is cut short");
    }
    const std::string_view taken = rest_.substr(0, count * bytes_each);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <typename T>
  T next() {
    T field;
    read(field);
    return field;
  }

  template <typename T>
  void read(T& field) {
    if constexpr (Flat<T>) {
      std::ranges::copy(take(1, sizeof(T)), reinterpret_cast<char*>(&field));
    } else if constexpr (FlatArray<T>) {
      const auto count = next<std::size_t>();
      const std::string_view elements = take(count, sizeof(field[0]));
      field.resize(count);
      std::ranges::copy(elements, reinterpret_cast<char*>(field.data()));
    } else {
      visit_parts(*this, field);
    }
  }

  template <typename Key, typename T>
  void read(std::map<Key, T>& entries) {
    for (auto count = next<std::size_t>(); count > 0; --count) {
      read(entries[next<Key>()]);
    }
  }

  void read(std::set<Integer>& numbers) {
    const auto list = next<std::vector<Integer>>();
    numbers.insert(list.begin(), list.end());
  }

  void read(std::shared_ptr<const Gains>& gains) {
    if (next<bool>()) {
      gains = std::make_shared<const Gains>(next<Gains>());
    }
  }

  std::string_view rest_;
};

}  // namespace

std::string bytes_of_expected(const Expected& expected) {
  FieldWriter writer;
  writer(expected);
  return std::move(writer.bytes);
}

void restore_expected(std::string_view bytes, Expected& expected) {
  FieldReader reader(bytes);
  reader(expected);
}

}  // namespace kassay
