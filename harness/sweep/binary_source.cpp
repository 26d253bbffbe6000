#include "harness/sweep/binary_source.h"

#include <fmt/format.h>

#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "references/suggest.h"

namespace kassay {
namespace {

constexpr std::size_t kLongestKeptLog = 1U << 20U;

}  // namespace

StoredBinary::StoredBinary(Binary compiled) : binary(std::move(compiled)) {
  if (!binary.plan.is_null()) {
    hash = Hasher().add(dump_json(binary.plan)).add(hash_text(binary.files.at(binary.plan.at("file")))).digest();
  }
  for (const auto& [name, contents] : std::exchange(binary.files, {})) {
    write_file(folder.path() / name, contents);
  }
  binary.log = abridged(binary.log, kLongestKeptLog);
}

BinarySource::BinarySource(const SweepOptions& options, Compilers& compilers, Devices& devices)
    : settings_(options.settings), compilers_(compilers), devices_(devices) {
  if (!settings_.bundle.empty()) {
    parts_ = bundle_.emplace(Bundle::open(settings_.bundle)).parts();
  }
}

std::string BinarySource::lack_of_gpu() {
  const Gpus& gpus = devices_.gpus();
  return gpus.all.empty() ? fmt::format("compiled, but not run: there is no NVIDIA GPU here ({})", gpus.absence) : "";
}

Route BinarySource::bundle_route(const Invocation& invocation) {
  const std::string label =
      !settings_.label.empty() ? settings_.label : plain_text(invocation.params.value(kLabelAxis, Json("")));
  std::vector<std::string> labels;
  for (const auto& part : parts_) {
    if (part.suite == invocation.suite->name && part.compiler.label == label) {
      if (const auto changed = part.changed_source(*invocation.suite, compilers_.contents())) {
        throw std::runtime_error(fmt::format("label {} was bundled from another version of {}", label, *changed));
      }
      return {.compiler = part.compiler};
    }
    labels.insert(labels.end(), part.suite == invocation.suite->name ? 1 : 0, part.compiler.label);
  }
  throw std::runtime_error(
      fmt::format("the bundle does not hold {}: {}", invocation.suite->name, unknown_name("label", label, labels)));
}

Route BinarySource::route_for(const Invocation& invocation) {
  if (bundle_) {
    return bundle_route(invocation);
  }
  Toolchain& toolchain = compilers_.toolchain_for(invocation.suite->kernel);
  const auto [target, runs] = Compilers::target_for(toolchain, invocation);
  Route route{.toolchain = &toolchain, .compiler = toolchain.info(), .target = target};
  const bool on_gpu = target == "cuda";
  const bool asks_device = on_gpu && !(settings_.compile_only && settings_.arch.starts_with("sm_"));
  route.arch =
      compilers_.arch_for(target, invocation, asks_device && lack_of_gpu().empty() ? devices_.gpus().all[0].arch : "");
  if (!settings_.compile_only) {
    route.cannot_run = !runs    ? fmt::format("compiled, but not run: kassay cannot launch on the {} target", target)
                       : on_gpu ? lack_of_gpu()
                                : "";
  }
  const bool launches = !settings_.compile_only && route.cannot_run.empty();
  if (toolchain.has_runtime() && !(settings_.replay && runs)) {
    route.in_runtime = launches;
    route.purpose = Purpose::kCheck;
  } else if (launches && on_gpu) {
    devices_.warm_up_gpu();
  }
  return route;
}

std::string BinarySource::key_for(const Invocation& invocation, const Route& route) {
  return route.toolchain != nullptr
             ? route.toolchain->cache_key(job_for(invocation, route))
             : compilers_.contents().of(bundle_->file_for(route.compiler.label, invocation, compilers_.contents()));
}

Binary BinarySource::binary_for(const Invocation& invocation, const Route& route) {
  if (route.toolchain != nullptr) {
    return compilers_.compile(*route.toolchain, job_for(invocation, route));
  }
  const fs::path file = bundle_->file_for(route.compiler.label, invocation, compilers_.contents());
  const auto bytes = read_file_if_present(file);
  if (!bytes) {
    return failed_binary(Verdict::kError,
                         "the bundle does not hold this variant, or was made from another version of the kernel");
  }
  try {
    return parse_binary(*bytes);
  } catch (const std::runtime_error& error) {
    return failed_binary(Verdict::kError, fmt::format("this variant's binary in the bundle cannot be used: {}\n{}",
                                                      error.what(), file.string()));
  }
}

}  // namespace kassay
