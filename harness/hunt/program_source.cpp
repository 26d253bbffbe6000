#include "harness/hunt/program_source.h"

#include <fmt/format.h>

#include "harness/generator/generate.h"
#include "harness/generator/suite_files.h"
#include "harness/hunt/steering.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"

namespace kassay {
namespace {

constexpr std::int64_t kProgramsWrittenAtOnce = 64;

std::vector<std::int64_t> next_numbers(const HuntOptions& options, std::int64_t first, std::int64_t count) {
  std::vector<std::int64_t> numbers;
  if (!options.numbers.empty()) {
    const std::set listed(options.numbers.begin(), options.numbers.end());
    numbers.assign(listed.lower_bound(first), listed.end());
    numbers.resize(std::min(std::ssize(numbers), count));
    return numbers;
  }
  const generator::Dialect& dialect = generator::dialect_for(options.toolchain);
  for (std::int64_t number = first; std::ssize(numbers) < count; ++number) {
    const bool in_mode =
        options.mode == "both" || generator::is_in_matrix(dialect, number) == (options.mode == "matrix");
    if (in_mode && number / generator::kNumbersInGroup % options.shard.count == options.shard.index - 1) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

}  // namespace

std::vector<DrawnProgram> draw_programs(const HuntOptions& options, const Steering& steering, std::int64_t first_number,
                                        std::int64_t count) {
  const generator::Dialect& dialect = generator::dialect_for(options.toolchain);
  const std::uint64_t seed = options.sweep.settings.seed;
  set_reference_threads(job_count(options.sweep));
  std::vector<DrawnProgram> drawn;
  for (std::int64_t next_number = first_number;;) {
    throw_if_interrupted();
    const auto numbers = next_numbers(options, next_number, count - std::ssize(drawn));
    if (numbers.empty()) {
      return drawn;
    }
    std::vector<std::optional<SteeredProgram>> programs(numbers.size());
    in_ranges(std::ssize(numbers), 1, [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t i = first; i < end; ++i) {
        programs[i] = steered_program(dialect, seed, numbers[i], steering);
      }
    });
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (auto& steered = programs[i]) {
        const std::string name = fmt::format("{}_{}_{}", options.toolchain, seed, numbers[i]);
        drawn.push_back({numbers[i], {name, std::move(steered->program)}, std::move(steered->avoided)});
      }
    }
    next_number = numbers.back() + 1;
  }
}

std::int64_t program_quota(const HuntOptions& options) {
  if (options.programs == 0) {
    return std::numeric_limits<std::int64_t>::max();
  }
  return (options.programs + options.shard.count - options.shard.index) / options.shard.count;
}

std::int64_t write_programs(const HuntOptions& options, const fs::path& folder) {
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    throw UsageError(fmt::format("--write {}: it must be a new or empty folder", folder.string()));
  }
  std::int64_t written = 0;
  for (std::int64_t next_number = 0;;) {
    const auto drawn =
        draw_programs(options, {}, next_number, std::min(kProgramsWrittenAtOnce, program_quota(options) - written));
    if (drawn.empty()) {
      return written;
    }
    for (const DrawnProgram& one : drawn) {
      const auto& [name, program] = one.named;
      generator::write_suite(generator::dialect_for(options.toolchain), program, name, "A generated program.",
                             folder / name);
    }
    written += std::ssize(drawn);
    next_number = drawn.back().number + 1;
  }
}

}  // namespace kassay
