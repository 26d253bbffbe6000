#include "references/sensitivity.h"

#include <fmt/format.h>

#include <mutex>

#include "references/encoding.h"

namespace kassay {
namespace {

struct Probe {
  const char* description;
  double scale;
  double offset;  // In units of the root mean square.
};

constexpr std::array<Probe, 5> kProbes{{{"all zeros", 0, 0},
                                        {"the reference times 1.25", 1.25, 0},
                                        {"the reference times 0.75", 0.75, 0},
                                        {"the reference plus a quarter of its typical size", 1, 0.25},
                                        {"the reference less a quarter of its typical size", 1, -0.25}}};

enum class ProbeOutcome { kNoDifferent, kAccepted, kRejected };

double root_mean_square(const Expectation& expectation) {
  const std::int64_t step = expectation.size() / 4096 | 1;
  double squares = 0;
  double count = 0;
  for (std::int64_t i = 0; i < expectation.size(); i += step) {
    const double value = expectation.reference().number(i);
    if (expectation.is_defined(i) && std::isfinite(value * value)) {
      squares += value * value;
      ++count;
    }
  }
  return squares > 0 ? std::sqrt(squares / count) : 1;
}

ProbeOutcome try_probe(const Expectation& expectation, const Probe& probe) {
  const DTypeInfo& type = info_of(expectation.dtype());
  double offset = probe.offset * root_mean_square(expectation);
  offset = is_float(type.dtype) ? offset : std::copysign(std::ceil(std::abs(offset)), offset);
  ProbeOutcome outcome = ProbeOutcome::kNoDifferent;
  for (std::int64_t i = 0; i < expectation.size(); ++i) {
    const double right = expectation.reference().number(i);
    const double wrong = probe.scale == 0 ? 0 : right * probe.scale + offset;
    const auto bits =
        is_float(type.dtype) ? encode_real(wrong, type) : static_cast<std::uint64_t>(truncate_to_integer(wrong));
    if (!expectation.accepts_at(i, bits)) {
      return ProbeOutcome::kRejected;
    }
    const double stored = is_float(type.dtype) ? type.format.round(right) : right;
    if (expectation.is_defined(i) && std::abs(decode_number(bits, type) - stored) > 0) {
      outcome = ProbeOutcome::kAccepted;
    }
  }
  return outcome;
}

std::string accepted_probe(const std::vector<const Expectation*>& kinds) {
  for (const Probe& probe : kProbes) {
    ProbeOutcome outcome = ProbeOutcome::kNoDifferent;
    for (std::size_t i = 0; i < kinds.size() && outcome != ProbeOutcome::kRejected; ++i) {
      outcome = std::max(outcome, try_probe(*kinds[i], probe));
      release_pages_of_files();
    }
    if (outcome == ProbeOutcome::kAccepted) {
      return fmt::format("{} would pass", probe.description);
    }
  }
  return "";
}

constexpr float kNeverDefined = -1;

// Half of an interval, as a share of its element or of a `typical` one.
float relative_width(const Expectation& kind, std::int64_t i, double typical) {
  const double value = kind.reference().number(i);
  // A NaN or an infinity in the right place says little of the arithmetic, but it is a check.
  double width = 1;
  if (!kind.is_checked(i)) {
    width = kInfinity;
  } else if (std::isfinite(value)) {
    width = (kind.highest(i) - kind.lowest(i)) / 2 / std::max(std::abs(value), typical);
  }
  return static_cast<float>(std::isnan(width) ? kInfinity : width);
}

// Lowers each element's width to that on this kind of input, and gives the largest on this kind.
float narrow_to_kind(Array<float>& widths, const Expectation& kind) {
  const double typical = root_mean_square(kind);
  std::mutex mutex;
  float widest = kNeverDefined;
  in_ranges(kind.size(), kElementsPerThread, [&](std::int64_t begin, std::int64_t end) {
    float in_range = kNeverDefined;
    for (std::int64_t i = begin; i < end; ++i) {
      if (kind.is_defined(i)) {
        const float width = relative_width(kind, i, typical);
        widths[i] = widths[i] == kNeverDefined ? width : std::min(widths[i], width);
        in_range = std::max(in_range, width);
      }
    }
    const std::lock_guard lock(mutex);
    widest = std::max(widest, in_range);
  });
  release_pages_of_files();
  return widest;
}

}  // namespace

Sensitivity measure_sensitivity(const std::vector<const Expectation*>& kinds, bool on_one_kind) {
  const DType dtype = kinds.at(0)->dtype();
  Sensitivity result{accepted_probe(kinds), is_float(dtype) ? 2 * format_of(dtype).unit() : 0};
  if (kinds[0]->size() == 0 || std::ranges::any_of(kinds, &Expectation::is_exact)) {
    return result;
  }
  Array<float> widths(kinds[0]->size(), kNeverDefined);
  double on_best_kind = kInfinity;
  for (const Expectation* kind : kinds) {
    on_best_kind = std::min<double>(on_best_kind, narrow_to_kind(widths, *kind));
  }
  const float widest = std::ranges::max(widths);
  if (widest == kNeverDefined) {
    result.blind_spot = "its `defined` mask is false everywhere";
  } else if (std::isinf(widest) && result.blind_spot.empty()) {
    result.blind_spot = fmt::format("the reference gives no bound for {} of its {} elements",
                                    std::ranges::count(widths, widest), widths.size());
  }
  result.bound = std::max(widest, 0.0F);
  if (on_one_kind && std::isfinite(on_best_kind)) {
    result.bound = std::max(result.bound, on_best_kind);
  }
  return result;
}

}  // namespace kassay
