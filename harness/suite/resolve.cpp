// Works out every expression of a suite for one variant.
#include <fmt/format.h>

#include "harness/suite/invocation.h"
#include "harness/suite/resolve_precision.h"
#include "harness/suite/spelling.h"
#include "harness/suite/trait_axes.h"
#include "references/operations/elementwise.h"

namespace kassay {
namespace {

bool is_empty(const Arg& arg) { return arg.is_tensor() && element_count(arg.shape) == 0; }

class Resolver {
 public:
  Resolver(const Variant& variant, const std::string& target)
      : suite_(*variant.suite),
        scope_(scope_of(variant.params)),
        result_{.suite = variant.suite, .params = variant.params} {
    for (const auto& spec : suite_.args) {
      result_.args.push_back(resolve_layout(spec));
    }
    // Scalars come second, since they may be the strides of later tensors.
    for (auto& arg : result_.args) {
      if (!arg.absent && !arg.spec->shape) {
        resolve_scalar(arg);
      }
    }
    lay_out_image(result_);
    if (std::ranges::none_of(result_.args, &Arg::is_checked)) {
      suite_.args.front().place.fail("`when` leaves a variant with no output");
    }
    resolve_kernel(target);
    resolve_precision(result_, scope_);
  }

  Invocation take() && { return std::move(result_); }

 private:
  template <typename Convert>
  auto value_of(const Formula& formula, const Convert& convert) {
    return formula.evaluate(scope_, context_, convert);
  }

  Arg resolve_layout(const ArgSpec& spec) {
    Arg arg{.spec = &spec, .absent = spec.when && !value_of(*spec.when, &Object::truth)};
    if (!arg.absent || !spec.shape) {
      arg.dtype = value_of(spec.dtype, &Object::dtype);
    }
    if (!spec.shape && is_packed(arg.dtype)) {
      spec.place.fail(fmt::format("'{}' is a scalar, and only a tensor can be {}", arg.name(), name_of(arg.dtype)));
    }
    if (arg.absent || !spec.shape) {
      return arg;
    }
    arg.shape = value_of(*spec.shape, [](const Object& object) {
      Shape shape = object.integers();
      element_count(shape);  // It throws past the limits.
      return shape;
    });
    arg.strides = spec.strides ? value_of(*spec.strides, &Object::integers) : dense_strides(arg.shape);
    arg.offset = spec.offset ? value_of(*spec.offset, &Object::integer) : 0;
    arg.min = spec.min ? std::optional(value_of(*spec.min, &Object::number)) : std::nullopt;
    arg.max = spec.max ? std::optional(value_of(*spec.max, &Object::number)) : std::nullopt;
    apply_trait_axes(suite_, result_.params, arg);
    check_layout(arg);
    check_limits(arg);
    context_.strides[spec.name] = arg.strides;
    return arg;
  }

  static void check_layout(const Arg& arg) {
    const Place& place = arg.spec->place;
    if (arg.strides.size() != arg.shape.size() || arg.offset < 0 ||
        std::ranges::any_of(arg.strides, [](auto stride) { return stride < 0; })) {
      place.fail(fmt::format("'{}' needs one stride for each axis of {}, and no stride or offset below zero",
                             arg.name(), to_text(arg.shape)));
    }
    if (is_packed(arg.dtype) && arg.offset % 2 != 0) {
      place.fail(fmt::format("'{}' has two elements to a byte, so its offset must be even", arg.name()));
    }
    if (arg.spec->is_checked() && elements_overlap(arg.shape, arg.strides)) {
      place.fail(
          fmt::format("the strides {} make elements of the output '{}' overlap", to_text(arg.strides), arg.name()));
    }
    double span = 1;
    for (std::size_t axis = 0; axis < arg.shape.size(); ++axis) {
      span +=
          static_cast<double>(arg.strides[axis]) * static_cast<double>(std::max<std::int64_t>(arg.shape[axis] - 1, 0));
    }
    if (static_cast<double>(element_count(arg.shape)) * bytes_of(arg.dtype) > kMostTensorBytes) {
      place.fail(fmt::format("'{}' is past the limit of {} GiB for one tensor", arg.name(), kMostTensorBytes >> 30));
    }
    if ((span + static_cast<double>(arg.offset)) * bytes_of(arg.dtype) > kMostSpanBytes) {
      place.fail(fmt::format("the strides and offset of '{}' reach past the limit of {} GiB", arg.name(),
                             kMostSpanBytes >> 30));
    }
  }

  static void check_limits(const Arg& arg) {
    if ((arg.min || arg.max) && !value_range(arg)) {
      arg.spec->place.fail(fmt::format("no {} lies between the min and max of '{}'", name_of(arg.dtype), arg.name()));
    }
  }

  void resolve_scalar(Arg& arg) {
    // Only a range can put a scalar among the params that has no axis of its name.
    const bool is_moved = suite_.ranges.contains(arg.name()) && result_.params.contains(arg.name()) &&
                          std::ranges::count(suite_.axis_names(), arg.name()) == 0;
    const Formula formula = is_moved ? Formula(arg.name(), arg.spec->place) : *arg.spec->value;
    const ValuePtr given = value_of(formula, [&](const Object& object) {
      const double number = object.number();
      ValuePtr value = object.tensor();
      const Integer whole = value->is_real() ? truncate_to_integer(number) : value->integers[0];
      const bool fits = is_float(arg.dtype) ? std::isfinite(format_of(arg.dtype).round(number)) == std::isfinite(number)
                                            : number == std::trunc(number) && whole >= lowest_of(arg.dtype) &&
                                                  whole <= highest_of(arg.dtype);
      if (!fits) {
        throw ExpressionError(fmt::format("{} is not a value of {}", number, name_of(arg.dtype)));
      }
      return value;
    });
    Value scalar = *cast_to(given, arg.dtype, context_);
    scalar.errors.clear();
    scalar.constant = false;
    arg.scalar = share(std::move(scalar));
    scope_.try_emplace(arg.name(), Object{given});
  }

  Shape launch_extents(const std::optional<Formula>& formula, int least) {
    return !formula ? Shape() : value_of(*formula, [least](const Object& object) {
      Shape extents = object.integers();
      if (extents.empty() || extents.size() > 3 || std::ranges::min(extents) < least) {
        throw ExpressionError(
            fmt::format("expected one to three sizes of at least {}, but found {}", least, to_text(extents)));
      }
      return extents;
    });
  }

  void resolve_kernel(const std::string& target) {
    const KernelSpec& spec = suite_.kernel;
    const Language language = spec.descriptor->language;
    const Template::Speller speller = [language](const Json& value) { return spell(value, language); };
    KernelRequest& kernel = result_.kernel;
    kernel.entry = spec.entry.fill(scope_, speller);
    kernel.launcher = spec.launcher ? spec.launcher->fill(scope_, speller) : "";
    kernel.params = spec.params.evaluate(scope_, speller);
    kernel.options = spec.options.evaluate(scope_, speller);
    for (const auto& flag : spec.flags) {
      if (std::string filled = flag.fill(scope_, speller); !filled.empty()) {
        kernel.flags.push_back(std::move(filled));
      }
    }
    if (!spec.is_native()) {
      kernel.target = target.empty() && spec.target ? plain_text(spec.target->evaluate(scope_)) : target;
    }
    kernel.grid = launch_extents(spec.grid, std::ranges::any_of(result_.args, is_empty) ? 0 : 1);
    kernel.block = launch_extents(spec.block, 1);
    kernel.shared_bytes = spec.shared_bytes ? value_of(*spec.shared_bytes, &Object::integer) : 0;
    if (kernel.shared_bytes < 0) {
      spec.shared_bytes->fail("a size cannot be negative");
    }
  }

  const Suite& suite_;
  Scope scope_;
  Context context_{.shapes_only = true};
  Invocation result_;
};

}  // namespace

Invocation resolve(const Variant& variant, const std::string& target) { return Resolver(variant, target).take(); }

}  // namespace kassay
