#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/suite/image_layout.h"
#include "harness/suite/variant.h"

namespace kassay {

inline constexpr std::int64_t kMostTensorBytes = std::int64_t{64} << 30;
// From a tensor's start to its end, gaps included. It costs only addresses.
inline constexpr std::int64_t kMostSpanBytes = std::int64_t{4096} << 30;

// An arg of one variant.
struct Arg {
  const ArgSpec* spec = nullptr;
  bool absent = false;  // Its `when` is false; nothing below is set but a scalar's dtype.
  DType dtype = DType::kF32;
  ValuePtr scalar;  // Null for a tensor.
  Shape shape;
  Shape strides;
  std::int64_t offset = 0;
  std::optional<double> min;
  std::optional<double> max;
  Specials specials;    // Its own, or those that exploring gives it.
  std::int64_t at = 0;  // The byte position of its first element in the image, as a kernel sees it.
  std::shared_ptr<const ImageLayout> sparse_layout;  // Null unless the image is sparse.

  [[nodiscard]] const std::string& name() const { return spec->name; }
  [[nodiscard]] bool is_tensor() const { return !absent && !scalar; }
  [[nodiscard]] bool is_in_image() const { return is_tensor() && spec->role != Role::kHidden; }
  [[nodiscard]] bool is_checked() const { return is_tensor() && spec->is_checked(); }
  [[nodiscard]] bool is_dense() const { return strides == dense_strides(shape); }
  // From its first element to the end of its last.
  [[nodiscard]] std::int64_t span_bytes() const;
  // The tensor as a kernel is given it: itself, or for a packed dtype the bytes that hold its pairs of elements.
  [[nodiscard]] Arg stored() const;
  // The axis along which a packed tensor's bytes hold pairs. Nothing if they are only a flat run of bytes.
  [[nodiscard]] std::optional<std::size_t> paired_axis() const;
  // Where an image keeps the byte that a kernel finds so many bytes after its first.
  [[nodiscard]] std::int64_t position_in_image(std::int64_t bytes = 0) const {
    return sparse_layout ? sparse_layout->stored_position(at + bytes) : at + bytes;
  }
};

struct ValueRange {
  double low;
  double high;
};

// The finite values of an arg's dtype that its min and max allow; nothing if there are none.
std::optional<ValueRange> value_range(const Arg& arg);

// What a compiler is asked for, with every expression filled in.
struct KernelRequest {
  std::string entry;
  std::string launcher;
  Json params;  // A dtype is its short name.
  Json options;
  std::vector<std::string> flags;
  std::string target;  // Empty: the toolchain's default.
  Shape grid;
  Shape block;
  std::int64_t shared_bytes = 0;
};

// A variant with everything worked out. It points into its suite.
struct Invocation {
  SuitePtr suite;
  Json params;
  KernelRequest kernel;
  std::vector<Arg> args;
  // All buffers lie in one block of memory, the image, with guard bands round each.
  std::shared_ptr<const ImageLayout> layout;
  std::int64_t image_bytes = 0;  // As it is stored.
  Precision precision;
  std::map<std::string, Precision> precision_by_arch;  // Where an architecture changes it.

  // Takes the precision for a GPU such as sm_90a.
  void set_architecture(const std::string& arch);

  // Equal for variants that one compile serves. It holds no path, and says nothing of the files' contents.
  [[nodiscard]] std::string binary_key() const;
  // Equal for variants with the same inputs and reference.
  [[nodiscard]] std::string data_key() const;
  [[nodiscard]] VariantKeys keys() const;
  // The axes and the scalar args, and None for an absent arg.
  [[nodiscard]] Scope constants() const;
  [[nodiscard]] Context context() const;
  // As the worker protocol has them.
  [[nodiscard]] Json args_json() const;
  [[nodiscard]] Json kernel_json() const;
};

// `target`, if given, replaces the suite's. Throws UsageError.
Invocation resolve(const Variant& variant, const std::string& target = "");

// For keys: it differs whenever the precision does.
std::string text_of(const Precision& precision);

}  // namespace kassay
