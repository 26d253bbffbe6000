#include "harness/support/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <random>
#include <system_error>
#include <thread>

#include "harness/support/interrupt.h"
#include "harness/support/janitor.h"
#include "harness/support/removal.h"

namespace kassay {
namespace {

void make_parent_folders(const fs::path& file) {
  if (file.has_parent_path()) {
    fs::create_directories(file.parent_path());
  }
}

// Process ids repeat across machines that share a folder.
std::string unique_suffix() {
  static const auto kNonce = std::random_device()();
  static std::atomic<std::uint64_t> counter{0};
  return fmt::format("{:x}-{:x}-{}", kNonce, getpid(), counter++);
}

}  // namespace

void throw_errno(const std::string& what) {
  const int code = errno;
  throw std::system_error(code, std::generic_category(), code == EFBIG ? what + " (see `ulimit -f`)" : what);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    close(number_);
  }
}

std::string read_file(const fs::path& file) {
  const Descriptor descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::string contents;
  std::array<char, 65536> block;
  while (true) {
    const auto count = descriptor ? read(descriptor.get(), block.data(), block.size()) : -1;
    if (count == 0) {
      return contents;
    }
    if (count < 0) {
      throw_errno("cannot read " + file.string());
    }
    contents.append(block.data(), count);
  }
}

std::optional<std::string> read_file_if_present(const fs::path& file) {
  try {
    return read_file(file);
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

void write_all(int descriptor, std::string_view bytes, const std::string& name) {
  while (!bytes.empty()) {
    const auto count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0) {
      throw_errno("cannot write " + name);
    }
    bytes.remove_prefix(count);
  }
}

void write_file(const fs::path& file, std::string_view contents) {
  make_parent_folders(file);
  const fs::path draft = file.parent_path() / (".draft-" + unique_suffix());
  try {
    {
      const Descriptor descriptor(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
      if (!descriptor) {
        throw_errno("cannot write " + file.string());
      }
      write_all(descriptor.get(), contents, file.string());
    }
    fs::rename(draft, file);
  } catch (const std::exception&) {
    remove_own(draft, Marker::find(draft, ""));
    throw;
  }
}

bool try_write_file(const fs::path& file, std::string_view contents) {
  try {
    write_file(file, contents);
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

TemporaryFolder::TemporaryFolder() : path_(Janitor::instance().folder() / unique_suffix()) {
  fs::create_directories(path_);
}

TemporaryFolder::~TemporaryFolder() {
  try {
    remove_own(path_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The janitor tries again.
  }
}

std::optional<FileLock> FileLock::try_for(const fs::path& file) {
  make_parent_folders(file);
  Descriptor descriptor(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (descriptor && flock(descriptor.get(), LOCK_EX | LOCK_NB) == 0) {
    return FileLock(std::move(descriptor));
  }
  if (errno != EWOULDBLOCK) {
    throw_errno("cannot lock " + file.string());
  }
  return std::nullopt;
}

FileLock FileLock::share(const fs::path& file) {
  make_parent_folders(file);
  Descriptor descriptor(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!descriptor || flock(descriptor.get(), LOCK_SH) != 0) {
    throw_errno("cannot lock " + file.string());
  }
  return FileLock(std::move(descriptor));
}

FileLock FileLock::wait_for(const fs::path& file) {
  while (true) {
    if (auto lock = try_for(file)) {
      return std::move(*lock);
    }
    throw_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace kassay
