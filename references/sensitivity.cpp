#include "references/sensitivity.h"

#include <fmt/format.h>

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

// For each element, the relative width of its narrowest interval.
Array<float> narrowest_intervals(const std::vector<const Expectation*>& kinds) {
  Array<float> widths(kinds[0]->size(), kNeverDefined);
  for (const Expectation* kind : kinds) {
    const double typical = root_mean_square(*kind);
    for_each_index(kind->size(), [&](std::int64_t i) {
      if (widths[i] == 0 || !kind->is_defined(i)) {
        return;
      }
      const double value = kind->reference().number(i);
      // A NaN or an infinity in the right place says little of the arithmetic, but it is a check.
      double width = 1;
      if (!kind->is_checked(i)) {
        width = kInfinity;
      } else if (std::isfinite(value)) {
        width = (kind->highest(i) - kind->lowest(i)) / 2 / std::max(std::abs(value), typical);
      }
      const auto narrowed = static_cast<float>(std::isnan(width) ? kInfinity : width);
      widths[i] = widths[i] == kNeverDefined ? narrowed : std::min(widths[i], narrowed);
    });
    release_pages_of_files();
  }
  return widths;
}

}  // namespace

Sensitivity measure_sensitivity(const std::vector<const Expectation*>& kinds, bool on_one_kind) {
  const DType dtype = kinds.at(0)->dtype();
  Sensitivity result{accepted_probe(kinds), is_float(dtype) ? 2 * format_of(dtype).unit() : 0};
  if (kinds[0]->size() == 0 || std::ranges::any_of(kinds, &Expectation::is_exact)) {
    return result;
  }
  const Array<float> widths = narrowest_intervals(kinds);
  const float widest = std::ranges::max(widths);
  if (widest == kNeverDefined) {
    result.blind_spot = "its `defined` mask is false everywhere";
  } else if (std::isinf(widest) && result.blind_spot.empty()) {
    result.blind_spot = fmt::format("the reference gives no bound for {} of its {} elements",
                                    std::ranges::count(widths, widest), widths.size());
  }
  result.bound = std::max(widest, 0.0F);
  double best = kInfinity;
  for (std::size_t i = 0; i < kinds.size() && on_one_kind; ++i) {
    best = std::min<double>(best, std::ranges::max(narrowest_intervals({kinds[i]})));
  }
  if (std::isfinite(best)) {
    result.bound = std::max(result.bound, best);
  }
  return result;
}

}  // namespace kassay
