#include "harness/inputs/overlaps.h"

#include <fmt/format.h>

#include "harness/inputs/draw.h"
#include "harness/inputs/image.h"

namespace kassay {
namespace {

// How much choice a draw has in the arg's values.
double freedom_of(const Arg* arg) {
  const ArgSpec& spec = *arg->spec;
  if (spec.fill || spec.value || spec.value_function || !spec.file.empty()) {
    return -1;
  }
  if (arg->min && arg->max) {
    return *arg->max - *arg->min;
  }
  return arg->min || arg->max ? std::numeric_limits<double>::max() : kInfinity;
}

bool is_within_limits(const Value& value, const Arg& arg) {
  for (std::int64_t i = 0; i < value.size(); ++i) {
    if (value.number(i) < arg.min.value_or(-kInfinity) || value.number(i) > arg.max.value_or(kInfinity)) {
      return false;
    }
  }
  return true;
}

}  // namespace

void reconcile_overlaps(const Invocation& invocation, Tensors& inputs) {
  std::vector<const Arg*> args;
  for (const auto& arg : invocation.args) {
    if (arg.is_in_image() && holds_input(arg)) {
      args.push_back(&arg);
    }
  }
  if (std::ranges::all_of(args, [](const Arg* arg) { return arg->spec->alias.empty() && arg->is_dense(); })) {
    return;
  }
  std::ranges::stable_sort(args, std::greater<>(), freedom_of);
  Array<std::byte> image(invocation.image_bytes, std::byte{0});
  for (const Arg* arg : args) {
    write_tensor(image.data(), *arg, *inputs.at(arg->name()));
  }
  for (const Arg* arg : args) {
    Value seen = read_tensor(image.data(), *arg);
    if (!is_within_limits(seen, *arg) && is_within_limits(*inputs.at(arg->name()), *arg)) {
      arg->spec->place.fail(fmt::format(
          "'{}' shares its buffer with an arg whose values lie outside its min and max; give both the same limits",
          arg->name()));
    }
    inputs[arg->name()] = share(std::move(seen));
  }
}

}  // namespace kassay
