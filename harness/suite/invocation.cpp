#include "harness/suite/invocation.h"

#include <fmt/format.h>

#include "harness/suite/spelling.h"
#include "harness/suite/trait_axes.h"
#include "harness/support/hash.h"

namespace kassay {
namespace {

std::string text_of_scalar(const Arg& arg) {
  if (!arg.scalar) {
    return "";
  }
  return arg.scalar->is_real() ? fmt::format("{}", arg.scalar->reals[0]) : to_text(arg.scalar->integers[0]);
}

}  // namespace

std::int64_t Arg::span_bytes() const {
  if (element_count(shape) == 0) {
    return 0;
  }
  std::int64_t last = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    last += (shape[axis] - 1) * strides[axis];
  }
  return ((last + 1) * bits_of(dtype) + 7) / 8;
}

std::optional<std::size_t> Arg::paired_axis() const {
  std::optional<std::size_t> paired;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (!paired && strides[axis] == 1 && shape[axis] != 1) {
      paired = axis;
    } else if (strides[axis] % 2 != 0 && shape[axis] > 1) {
      return std::nullopt;
    }
  }
  return paired;
}

Arg Arg::stored() const {
  Arg bytes = *this;
  if (!is_tensor() || !is_packed(dtype)) {
    return bytes;
  }
  bytes.dtype = dtype == DType::kI4 ? DType::kI8 : DType::kU8;
  bytes.offset /= 2;
  bytes.min = bytes.max = std::nullopt;
  if (const auto axis = paired_axis()) {
    bytes.shape[*axis] = (shape[*axis] + 1) / 2;
    std::ranges::transform(strides, bytes.strides.begin(), [](std::int64_t stride) { return (stride + 1) / 2; });
  } else {
    bytes.shape = {span_bytes()};
    bytes.strides = {1};
  }
  return bytes;
}

void Invocation::set_architecture(const std::string& arch) {
  const auto found = precision_by_arch.find(arch.substr(0, arch.find_last_of("0123456789") + 1));
  if (found != precision_by_arch.end()) {
    precision = found->second;
  }
}

Json Invocation::args_json() const {
  Json list = Json::array();
  for (const auto& given : args) {
    if (given.spec->role == Role::kHidden) {
      continue;
    }
    const Arg arg = given.stored();
    Json& json = list.emplace_back();
    json["name"] = arg.name();
    if (arg.absent) {
      json["absent"] = true;
      // A C function still takes something here.
      json["scalar_dtype"] = arg.spec->shape ? Json() : Json(name_of(arg.dtype));
      continue;
    }
    json["dtype"] = name_of(arg.dtype);
    if (arg.scalar) {
      json["value"] = tag_dtypes(from_object({arg.scalar}));
      continue;
    }
    json["role"] = name_of(arg.spec->role);
    json["shape"] = arg.shape;
    json["strides"] = arg.strides;
    json["at"] = arg.at;
    if (is_packed(given.dtype)) {
      json["packed"] = name_of(given.dtype);
    }
    if (arg.spec->returned) {
      json["returned"] = *arg.spec->returned;
    }
  }
  return list;
}

Json Invocation::kernel_json() const {
  Json json{{"source", suite->kernel.source},
            {"folder", suite->file.parent_path().string()},
            {"entry", kernel.entry},
            {"params", tag_dtypes(kernel.params)},
            {"options", tag_dtypes(kernel.options)},
            {"flags", kernel.flags},
            {"target", kernel.target}};
  if (const auto& call = suite->kernel.call) {
    json["call"] = call->file.string() + ":" + call->name;
  }
  if (!kernel.grid.empty()) {
    json["grid"] = kernel.grid;
  }
  if (!kernel.block.empty()) {
    json["block"] = kernel.block;
  }
  if (suite->kernel.shared_bytes) {
    json["shared_bytes"] = kernel.shared_bytes;
  }
  for (const auto& folder : suite->kernel.include) {
    json["include"].push_back(folder.string());
  }
  return json;
}

std::string Invocation::binary_key() const {
  Hasher key;
  key.add(suite->name).add(kernel.entry).add(kernel.launcher).add(kernel.target);
  key.add(dump_json(tag_dtypes(kernel.params))).add(dump_json(tag_dtypes(kernel.options)));
  for (const auto& flag : kernel.flags) {
    key.add(flag);
  }
  if (!suite->kernel.is_native()) {
    // A DSL specialises on shapes, alignment and scalar values.
    key.add(dump_json(args_json())).add(to_text(kernel.grid));
  }
  return key.digest();
}

std::string text_of(const Precision& precision) {
  std::string text;
  for (const auto& dtype : {precision.accumulate, precision.multiply, precision.intermediate}) {
    text += fmt::format("{} ", dtype ? name_of(*dtype) : "");
  }
  return text + fmt::format("{} {} {} {} {} {} {} {} {} {}", precision.fp8_fast, precision.tf32, precision.approximate,
                            precision.flush, precision.tensor_cores, precision.functions_flush,
                            precision.short_division, precision.only_after_narrow_inputs, precision.wide,
                            precision.wide_integers);
}

std::string Invocation::data_key() const {
  Hasher key;
  key.add(suite->name);
  for (const auto& arg : args) {
    key.add(fmt::format("{} {} {} {} {} {} {} {}", arg.absent, name_of(arg.dtype), to_text(arg.shape),
                        to_text(arg.strides), arg.at, arg.min.value_or(kNaN), arg.max.value_or(kNaN),
                        text_of_scalar(arg)));
  }
  if (params.contains(kSpecialValuesAxis)) {
    key.add(dump_json(params.at(kSpecialValuesAxis)));
  }
  for (const auto& axis : suite->reference_axes) {
    key.add(dump_json(params.at(axis)));
  }
  key.add(text_of(precision));
  for (const auto& [arch, there] : precision_by_arch) {
    key.add(arch).add(text_of(there));
  }
  return key.digest();
}

VariantKeys Invocation::keys() const {
  VariantKeys keys{.binary = binary_key(), .data = data_key()};
  if (!suite->kernel.adapter.empty() && (!kernel.block.empty() || kernel.shared_bytes > 0)) {
    keys.launch = fmt::format("{} {}", to_text(kernel.block), kernel.shared_bytes);
  }
  return keys;
}

Scope Invocation::constants() const {
  Scope scope = scope_of(params);
  for (const auto& arg : args) {
    if (arg.scalar || (arg.absent && !params.contains(arg.name()))) {
      scope[arg.name()] = arg.absent ? Object{} : Object{arg.scalar};
    }
  }
  return scope;
}

Context Invocation::context() const {
  Context context{.precision = precision};
  for (const auto& arg : args) {
    if (arg.is_tensor()) {
      context.strides[arg.name()] = arg.strides;
    }
  }
  return context;
}

}  // namespace kassay
