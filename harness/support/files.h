#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace kassay {

namespace fs = std::filesystem;

// Throws std::system_error for the present errno.
[[noreturn]] void throw_errno(const std::string& what);

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();
  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

std::string read_file(const fs::path& file);
std::optional<std::string> read_file_if_present(const fs::path& file);
// Makes missing folders and publishes by rename, so a reader sees the old contents or the new.
void write_file(const fs::path& file, std::string_view contents);
// For caches, which may be full or read-only.
bool try_write_file(const fs::path& file, std::string_view contents);
void write_all(int descriptor, std::string_view bytes, const std::string& name);

// A new folder, removed with this object, or by the janitor if this process is killed.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();
  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// An exclusive lock between processes and threads, which ends with its holder.
class FileLock {
 public:
  static FileLock wait_for(const fs::path& file);
  static std::optional<FileLock> try_for(const fs::path& file);
  // Held by any number at once, and keeps out only the exclusive kind.
  static FileLock share(const fs::path& file);

 private:
  explicit FileLock(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}
  Descriptor descriptor_;
};

}  // namespace kassay
