#include "harness/bisect/revision_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/bisect/build_command.h"
#include "harness/bisect/workspace.h"
#include "harness/support/folders.h"
#include "harness/support/hash.h"
#include "harness/support/locations.h"
#include "harness/support/removal.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// A cached build: prefix/, src/ where that is needed, build.log and build.json.
struct HeldBuild {
  Lease lease;
  std::optional<Workspace> workspace;
  BuildRecord record;

  [[nodiscard]] fs::path source() const { return lease.folder / "src"; }
  [[nodiscard]] fs::path prefix() const { return lease.folder / "prefix"; }
  [[nodiscard]] fs::path log() const { return lease.folder / "build.log"; }
  // Falls when a file is lost or overwritten, as by a later build that remembered this prefix.
  [[nodiscard]] std::uint64_t bytes_as_built(const BuildRecord& built) const {
    const fs::file_time_type until{fs::file_time_type::duration(built.finished)};
    return bytes_under(source(), until) + bytes_under(prefix(), until);
  }
};

void fill_in(RunSettings& settings, std::string_view placeholder, const std::string& value) {
  for (auto* values : {&settings.compilers, &settings.environment}) {
    for (auto& [name, text] : *values) {
      text = replace_all(text, placeholder, value);
    }
  }
}

void check_recipe(const BuildRecipe& recipe, const RunSettings& settings) {
  if (!recipe.package.empty()) {
    if (!recipe.repo.empty() || !recipe.command.empty() || !settings.bundle.empty()) {
      throw UsageError("--pip installs the releases itself: leave out --repo, --build and --bundle");
    }
    if (mentions(settings, "{src}") || mentions(settings, "{prefix}")) {
      throw UsageError("a release from pip is put in place by kassay: leave out {src} and {prefix}");
    }
  } else if (!settings.bundle.empty()) {
    if (!recipe.command.empty()) {
      throw UsageError("--bundle holds the binaries already: leave out --build");
    }
  } else if (recipe.command.empty() && mentions(settings, "{prefix}")) {
    throw UsageError("{prefix} is where --build installs: give a --build command");
  } else if (recipe.command.empty() && recipe.repo.empty() && mentions(settings, "{src}")) {
    throw UsageError("a release has no {src} unless --build makes one: use {rev}, or give a --build command");
  }
}

}  // namespace

SweepOptions with_launches(SweepOptions options, int launches) {
  options.launches_in_batch = std::min(options.launches_in_batch, options.settings.launches);
  options.settings.launches = launches;
  return options;
}

bool mentions(const RunSettings& settings, std::string_view placeholder) {
  const auto holds_it = [&](const auto& setting) { return contains(setting.second, placeholder); };
  return std::ranges::any_of(settings.compilers, holds_it) || std::ranges::any_of(settings.environment, holds_it);
}

void require_placeholder(const RunSettings& settings) {
  if (settings.bundle.empty() && !mentions(settings, "{src}") && !mentions(settings, "{prefix}") &&
      !mentions(settings, "{rev}")) {
    throw UsageError(
        "every revision would get the same compiler: put {src}, {prefix} or {rev} in --compiler or --env, as in "
        "--compiler 'host={prefix}/bin/c++' or --env 'PYTHONPATH={src}'");
  }
}

class RevisionBuilder::Implementation {
 public:
  Implementation(BuildRecipe recipe, SweepOptions options, BuilderOptions own)
      : recipe_(std::move(recipe)),
        options_(std::move(options)),
        own_(std::move(own)),
        uses_source_(mentions(options_.settings, "{src}")),
        cache_((options_.cache.empty() ? default_cache_folder() : options_.cache) / "builds", own_.cache_bytes) {
    check_recipe(recipe_, options_.settings);
    if (!recipe_.repo.empty()) {
      project_.emplace(recipe_.repo, recipe_.submodules);
    }
  }

  [[nodiscard]] Revision resolve(const std::string& name) const {
    if (!project_) {
      return {.commit = name};
    }
    const std::string commit = project_->root().resolve(name);
    const CommitInfo info = project_->root().describe(commit);
    return {commit, info.subject, info.date};
  }

  [[nodiscard]] std::vector<std::string> releases() const { return list_releases(recipe_.package, release_source()); }

  BuiltRevision prepare(const Revision& revision) {
    BuiltRevision built{revision, options_};
    RunSettings& settings = built.options.settings;
    std::string key = built_name(revision);
    if (!settings.bundle.empty()) {
      settings.label = key;
    } else if (!recipe_.package.empty()) {
      install(built);
    } else if (!recipe_.command.empty() || uses_source_) {
      const auto files = project_ ? project_->files(key, revision.pins) : std::vector<SourceFile>();
      key = key_for(revision, files);
      const auto held = std::make_shared<const HeldBuild>(find_or_build(key, revision, files));
      cache_.trim();
      fill_in(settings, "{src}", held->source());
      fill_in(settings, "{prefix}", held->prefix());
      built.failure = held->record.failure;
      built.log = recipe_.command.empty() ? fs::path() : held->log();
      built.hold = held;
    }
    fill_in(settings, "{rev}", built_name(revision));
    built.options.cache_salt += key;
    return built;
  }

  void forget_failures() {
    for (const auto& name : std::exchange(failed_, {})) {
      const auto lease = cache_.lease(name);
      if (!lease) {
        continue;
      }
      const FileLock writing = FileLock::wait_for(cache_.write_lock_file(name));
      if (auto record = read_build_record(lease->folder); record && record->search == own_.search) {
        record->search_ended = true;
        write_build_record(lease->folder, *record);
      }
    }
  }

  std::int64_t builds_started = 0;

 private:
  [[nodiscard]] ReleaseSource release_source() const {
    return {.python = python_for(recipe_.package, options_.settings),
            .cache = options_.cache,
            .cache_bytes = own_.cache_bytes};
  }

  void install(BuiltRevision& built) {
    ReleaseSource source = release_source();
    source.on_install = [&] { begin_build(built.revision); };
    try {
      const InstalledRelease release = install_release(recipe_.package, built.revision.commit, source);
      built.options.settings = with_release(built.options.settings, recipe_.package, release);
      built.hold = release.hold;
    } catch (const UsageError&) {
      throw;
    } catch (const std::runtime_error& error) {
      built.failure = error.what();
    }
  }

  void begin_build(const Revision& revision) {
    ++builds_started;
    if (own_.on_build) {
      own_.on_build(revision);
    }
  }

  [[nodiscard]] std::string key_for(const Revision& revision, const std::vector<SourceFile>& files) const {
    // A build that installs to a place named after the revision must run for each one, whatever its tree.
    const bool by_name = !project_ || (!uses_source_ && !mentions(options_.settings, "{prefix}"));
    return Hasher()
        .add(hash_of_files(files))
        .add(by_name ? built_name(revision) : "")
        .add(recipe_.command)
        .add(uses_source_ ? "with its tree" : "")
        .add(recipe_.clean ? "clean" : "")
        .digest();
  }

  [[nodiscard]] bool can_reuse(const BuildRecord& record, const HeldBuild& held) const {
    if (record.failure.empty()) {
      return held.bytes_as_built(record) >= record.bytes;
    }
    // A failure may have been the network's or the disk's, so it stands only for as long as its search goes on.
    return !own_.search.empty() && record.search == own_.search && (!record.search_ended || options_.resume);
  }

  // A slot is passed over if the user has a folder of its name, or if its workspace is taken, by another process or by
  // a compiler that refers to it.
  HeldBuild find_or_build(const std::string& key, const Revision& revision, const std::vector<SourceFile>& files) {
    for (int slot = 0;; ++slot) {
      auto lease = cache_.lease(fmt::format("{}-{}", key, slot));
      if (!lease) {
        continue;
      }
      HeldBuild held{std::move(*lease)};
      const FileLock writing = FileLock::wait_for(cache_.write_lock_file(held.lease.name));
      const auto record = read_build_record(held.lease.folder);
      const bool is_cached = record && can_reuse(*record, held);
      if (const auto name = is_cached ? record->workspace : workspace_name(slot); !name.empty()) {
        held.workspace = Workspace::try_take(cache_, name);
        if (!held.workspace) {
          continue;
        }
      }
      held.record = is_cached ? *record : build(held, revision, files);
      if (held.record.workspace.empty()) {
        held.workspace.reset();
      } else {
        held.workspace->link_source_to(held.source());
      }
      if (!held.record.failure.empty()) {
        failed_.insert(held.lease.name);
      }
      return held;
    }
  }

  // Empty where nothing is gained by a stable folder.
  [[nodiscard]] std::string workspace_name(int slot) const {
    if (!project_ || recipe_.command.empty()) {
      return "";
    }
    const auto owner = Hasher().add(project_->root().common_folder().string()).add(recipe_.command).digest();
    return fmt::format("work-{}-{}", owner.substr(0, 16), slot);
  }

  BuildRecord build(HeldBuild& held, const Revision& revision, const std::vector<SourceFile>& files) {
    remove_own(held.lease.folder / "build.json");
    empty_scratch_folder(held.lease.folder);
    fs::create_directories(held.prefix());
    if (held.workspace) {
      held.workspace->begin_build(files, recipe_.clean);
    } else {
      export_files(files, held.source());
    }
    BuildRecord record;
    if (!recipe_.command.empty()) {
      record.failure = run_command_for(held, revision);
    }
    if (!record.failure.empty()) {
      record.search = own_.search;
      remove_own(held.prefix());
    } else if (held.workspace && keep_source(held)) {
      record.workspace = held.workspace->name();
    }
    record.finished = fs::file_time_type::clock::now().time_since_epoch().count();
    record.bytes = held.bytes_as_built(record);
    BuildCache::record_size(held.lease);
    write_build_record(held.lease.folder, record);
    return record;
  }

  std::string run_command_for(HeldBuild& held, const Revision& revision) {
    begin_build(revision);
    const fs::path source = held.workspace ? held.workspace->source() : held.source();
    const BuildOutcome outcome = run_build(recipe_, revision, {source, held.prefix(), held.log()}, own_.deadline);
    if (held.workspace && !outcome.cut_short) {
      held.workspace->end_build();
    }
    return outcome.failure;
  }

  // The next build changes the workspace, so a tree that is needed later is copied. True if the compiler has the
  // workspace's path built in, as by an rpath, a link or an editable install.
  [[nodiscard]] bool keep_source(const HeldBuild& held) const {
    const fs::path source = held.workspace->source();
    const bool prefix_refers = refers_to(held.prefix(), held.workspace->folder());
    if (uses_source_ || (prefix_refers && refers_to(held.prefix(), source))) {
      copy_folder(source, held.source());
    }
    return prefix_refers || refers_to(held.source(), held.workspace->folder());
  }

  BuildRecipe recipe_;
  SweepOptions options_;
  BuilderOptions own_;
  bool uses_source_;
  BuildCache cache_;
  std::optional<Superproject> project_;
  std::set<std::string> failed_;
};

RevisionBuilder::RevisionBuilder(BuildRecipe recipe, SweepOptions options, BuilderOptions builder_options)
    : implementation_(
          std::make_unique<Implementation>(std::move(recipe), std::move(options), std::move(builder_options))) {}

RevisionBuilder::~RevisionBuilder() = default;

Revision RevisionBuilder::resolve(const std::string& name) const { return implementation_->resolve(name); }
std::vector<std::string> RevisionBuilder::releases() const { return implementation_->releases(); }
BuiltRevision RevisionBuilder::prepare(const Revision& revision) { return implementation_->prepare(revision); }
std::int64_t RevisionBuilder::builds_started() const { return implementation_->builds_started; }
void RevisionBuilder::forget_failures() { implementation_->forget_failures(); }

}  // namespace kassay
