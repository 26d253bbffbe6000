#include "harness/suite/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <numeric>

#include "references/encoding.h"
#include "references/expression/evaluate.h"
#include "references/operations/layout.h"

namespace kassay {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

char npy_kind(DType dtype) {
  if (is_float(dtype)) {
    return 'f';
  }
  if (dtype == DType::kBool) {
    return 'b';
  }
  return is_unsigned(dtype) ? 'u' : 'i';
}

// "f4"
std::string npy_code(DType dtype) { return fmt::format("{}{}", npy_kind(dtype), bytes_of(dtype)); }

bool numpy_has(DType dtype) { return !is_narrow_float(dtype) || dtype == DType::kF16; }

// `descr` is a byte order and a code, as in "<f4".
DType dtype_described(const std::string& descr, std::optional<DType> declared) {
  const std::string code = descr.substr(1);
  // Alone among ml_dtypes' formats, this one calls itself a float.
  if (code == "f1") {
    return DType::kE5M2;
  }
  if (code == "V1" || code == "V2") {
    if (declared && !numpy_has(*declared) && !is_packed(*declared) && code == fmt::format("V{}", bytes_of(*declared))) {
      return *declared;
    }
    throw std::runtime_error(fmt::format("its elements are untyped ('{}'), which needs an arg whose dtype is {}", descr,
                                         code == "V2" ? "bf16" : "e4m3 or e5m2"));
  }
  for (const DTypeInfo& info : all_dtypes()) {
    if (numpy_has(info.dtype) && npy_code(info.dtype) == code) {
      return info.dtype;
    }
  }
  throw std::runtime_error(fmt::format("its elements are '{}', not floats, integers or booleans", descr));
}

std::string npy_field(const std::string& header, const char* name, const char* pattern) {
  std::string value;
  if (!RE2::PartialMatch(header, RE2(fmt::format(R"(['"]{}['"]\s*:\s*{})", name, pattern), RE2::Latin1), &value)) {
    throw std::runtime_error(fmt::format("its header has no '{}' that kassay can read", name));
  }
  return value;
}

}  // namespace

Value parse_npy(std::string_view bytes, std::optional<DType> declared) {
  if (bytes.size() < 12 || !bytes.starts_with(kNpyMagic) || bytes[6] < 1 || bytes[6] > 3) {
    throw std::runtime_error("it is not a .npy file of version 1, 2 or 3");
  }
  const int length_bytes = bytes[6] == 1 ? 2 : 4;
  const auto length = load_bits(reinterpret_cast<const std::byte*>(bytes.data() + 8), 0, length_bytes);
  bytes.remove_prefix(8 + length_bytes);
  const std::string header(bytes.substr(0, length));
  bytes.remove_prefix(header.size());

  const std::string code = npy_field(header, "descr", R"(['"]([<>|=]\w+)['"])");
  const DType dtype = dtype_described(code, declared);
  const auto width = bytes_of(dtype);
  Shape shape = evaluate(Expression("[" + npy_field(header, "shape", R"(\(([\d,\s]*)\))") + "]"), {}).integers();
  if (const auto needed = element_count(shape) * width; std::ssize(bytes) != needed || header.size() != length) {
    throw std::runtime_error(
        fmt::format("its shape {} needs {} bytes of data, but it has {}", to_text(shape), needed, bytes.size()));
  }
  std::string data(bytes);
  for (auto element = data.begin(); code[0] == '>' && element != data.end(); element += width) {
    std::reverse(element, element + width);
  }
  std::vector<int> axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (npy_field(header, "fortran_order", "(True|False)") == "True") {
    std::ranges::reverse(shape);
    std::ranges::reverse(axes);
  }
  return *permute(share(decode_tensor(reinterpret_cast<const std::byte*>(data.data()), shape, dtype)), axes);
}

std::string to_npy(const Value& value, DType dtype) {
  const DType written = numpy_has(dtype) ? dtype : DType::kF32;
  std::string header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", bytes_of(written) == 1 ? '|' : '<',
                  npy_code(written), fmt::join(value.shape, ", "), value.rank() == 1 ? "," : "");
  header.append(63 - (10 + header.size()) % 64, ' ') += '\n';
  std::string bytes =
      std::string(kNpyMagic) +
      std::string{1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)} + header;
  const std::size_t start = bytes.size();
  bytes.resize(start + value.size() * bytes_of(written));
  encode_tensor(value, written, reinterpret_cast<std::byte*>(bytes.data() + start));
  return bytes;
}

}  // namespace kassay
