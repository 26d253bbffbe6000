#include "harness/sweep/binary_source.h"

#include <fmt/format.h>

#include "harness/sweep/targets.h"
#include "references/suggest.h"

namespace kassay {
namespace {

void refuse_if_outdated(const Bundle::Part& part, const std::optional<std::string>& changed) {
  if (changed) {
    throw std::runtime_error(
        fmt::format("label {} was bundled from another version of {}", part.compiler.label, *changed));
  }
}

}  // namespace

BinarySource::BinarySource(const SweepOptions& options, Compilers& compilers, Devices& devices)
    : options_(options), compilers_(compilers), devices_(devices) {
  if (!options.settings.bundle.empty()) {
    parts_ = bundle_.emplace(Bundle::open(options.settings.bundle)).parts();
  }
}

std::string BinarySource::lack_of_gpu() {
  const Gpus& gpus = devices_.gpus();
  return gpus.all.empty() ? fmt::format("compiled, but not run: there is no NVIDIA GPU here ({})", gpus.absence) : "";
}

DeviceInfo BinarySource::device_for(const Job& job, const StoredBinary* binary) {
  return runs_on_gpu(job, binary) ? devices_.gpus().all[0] : DeviceInfo{"cpu"};
}

std::vector<std::string> BinarySource::runtime_gpus(const Job& job) {
  return job.route.in_runtime() && runs_on_gpu(job, nullptr) ? devices_.gpus().visible : std::vector<std::string>();
}

const Bundle::Part& BinarySource::part_for(const Invocation& invocation) const {
  std::string label = options_.settings.label;
  if (label.empty()) {
    label = plain_text(invocation.params.value(kLabelAxis, Json("")));
  }
  std::vector<std::string> labels;
  for (const auto& part : parts_) {
    if (part.suite != invocation.suite->name) {
      continue;
    }
    if (part.compiler.label == label) {
      return part;
    }
    labels.push_back(part.compiler.label);
  }
  throw std::runtime_error(
      fmt::format("the bundle does not hold {}: {}", invocation.suite->name, unknown_name("label", label, labels)));
}

Route BinarySource::route_for(const Invocation& invocation) {
  const RunSettings& settings = options_.settings;
  const KernelSpec& kernel = invocation.suite->kernel;
  if (bundle_) {
    const Bundle::Part& part = part_for(invocation);
    refuse_if_outdated(part, changed_source(part.sources, *invocation.suite, compilers_.contents()));
    return {.compiler = part.compiler};
  }
  Toolchain& toolchain = compilers_.toolchain_for(kernel);
  const Target target = target_for(toolchain, invocation);
  Route route{.toolchain = &toolchain, .compiler = toolchain.info(), .target = target.name};
  if (!options_.into_bundle.empty()) {
    route.arch = arch_for(target.name, settings.arch, "", kernel);
    return route;
  }
  const bool is_cuda = target.name == "cuda";
  const bool asks_device = is_cuda && !(settings.compile_only && settings.arch.starts_with("sm_"));
  const std::string no_gpu = asks_device ? lack_of_gpu() : "";
  const bool has_gpu = asks_device && no_gpu.empty();
  route.arch = arch_for(target.name, settings.arch, has_gpu ? devices_.gpus().all[0].arch : "", kernel);
  if (!settings.compile_only) {
    route.cannot_run =
        target.runs ? no_gpu : fmt::format("compiled, but not run: kassay cannot launch on the {} target", target.name);
  }
  const bool launches = !settings.compile_only && route.cannot_run.empty();
  const bool replays = target.runs && (settings.replay || invocation.suite->is_replayed);
  if (toolchain.has_runtime() && !replays) {
    route.purpose = launches ? Purpose::kRun : Purpose::kCheck;
  } else if (launches && is_cuda) {
    devices_.warm_up_gpu();
  }
  return route;
}

fs::path BinarySource::file_in_bundle(const Job& job) {
  return bundle_->file_for(job.route.compiler.label, *job.invocation.suite, job.keys, compilers_.contents());
}

std::string BinarySource::key_for(const Job& job) {
  if (bundle_) {
    return compilers_.contents().of(file_in_bundle(job));
  }
  return job.route.toolchain->cache_key(compile_job(job));
}

Binary BinarySource::binary_for(const Job& job) {
  if (bundle_) {
    return binary_from_bundle(job);
  }
  return compilers_.compile(*job.route.toolchain, compile_job(job));
}

Binary BinarySource::binary_from_bundle(const Job& job) {
  const fs::path file = file_in_bundle(job);
  const auto bytes = read_file_if_present(file);
  if (!bytes) {
    throw std::runtime_error("the bundle does not hold this variant, or was made from another version of the kernel");
  }
  Binary binary;
  try {
    binary = parse_binary(*bytes);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("this variant's binary in the bundle cannot be used: {}\n{}", error.what(), file.string()));
  }
  const Suite& suite = *job.invocation.suite;
  const Bundle::Part& part = part_for(job.invocation);
  refuse_if_outdated(part, changed_source(binary.depends, suite, compilers_.contents()));
  // Part of a label may have been bundled again after an edit.
  refuse_if_outdated(part, binary.depends.conflict_with(part.sources));
  const bool is_users_copy = !suite.file.string().starts_with(options_.settings.bundle + "/");
  if (is_users_copy && !binary.failure && !binary.depends.complete) {
    binary.notes.emplace_back("the bundle cannot list all that this binary was made from, so it may be out of date");
  }
  // The binary is what it is. A result from it stands until one of the files that were just compared changes.
  binary.depends = binary.depends.found_from(suite.file.parent_path()).now(compilers_.contents());
  binary.depends.complete = true;
  return binary;
}

}  // namespace kassay
