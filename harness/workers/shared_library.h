#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace kassay {

// Never unloaded: a worker ends instead.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& path, int flags = RTLD_LOCAL)
      : handle_(dlopen(path.c_str(), RTLD_NOW | flags)) {
    if (handle_ == nullptr) {
      throw std::runtime_error(dlerror());
    }
  }

  // Null if there is none.
  template <typename Function>
  [[nodiscard]] Function* find(const std::string& name) const {
    return reinterpret_cast<Function*>(dlsym(handle_, name.c_str()));
  }
  template <typename Function>
  [[nodiscard]] Function* get(const std::string& name) const {
    Function* function = find<Function>(name);
    if (function == nullptr) {
      throw std::runtime_error("the library has no function '" + name +
                               "'; is it spelt so, and declared extern \"C\"?");
    }
    return function;
  }

 private:
  void* handle_;
};

}  // namespace kassay

// A member that holds a library's function under its own name, even where a header renames it by a macro.
#define KASSAY_QUOTE(name) #name
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration, not an expression.
#define KASSAY_IMPORT(library, name) decltype(::name)* name = (library).get<decltype(::name)>(KASSAY_QUOTE(name))
