#pragma once

#include <ffi.h>

#include <cstdint>
#include <vector>

#include "harness/support/json.h"
#include "harness/workers/shared_library.h"

namespace kassay {

// A plan's parameters as machine values. A tensor lies at `base` plus its `at`, plus its shift unless `shifts` is null.
class PackedArguments {
 public:
  PackedArguments(const Json& plan, const Json& args, std::uint64_t base, const Json& shifts, void* stream);
  PackedArguments(const PackedArguments&) = delete;
  PackedArguments& operator=(const PackedArguments&) = delete;

  [[nodiscard]] std::size_t size() const { return values_.size(); }
  [[nodiscard]] void** addresses() { return addresses_.data(); }
  [[nodiscard]] ffi_type** types() { return types_.data(); }

 private:
  void add_scalar(const Json& dtype, const Json& value);

  std::vector<std::uint64_t> values_;
  std::vector<void*> addresses_;
  std::vector<ffi_type*> types_;
};

// The C function of a `library` plan.
class LibraryFunction {
 public:
  LibraryFunction(const std::string& file, const Json& plan);
  // Zero, or the failure that the function or its `init` returned.
  int call(PackedArguments& arguments);
  // The library's own account of that failure, if it keeps one.
  [[nodiscard]] std::string last_error() const { return last_error_ != nullptr ? last_error_() : ""; }

 private:
  SharedLibrary library_;
  void (*entry_)();
  int (*init_)() = nullptr;
  const char* (*last_error_)() = nullptr;
  bool returns_int_;
};

}  // namespace kassay
