#include "harness/repro/python_modules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <optional>

#include "harness/dependencies/local_sources.h"
#include "harness/repro/listing.h"
#include "harness/repro/python_syntax.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// The module's own main program, its docstring, and its search for modules that now come along.
bool is_left_behind(const PythonStatement& statement) {
  return statement.code.starts_with("if __name__") || statement.code.starts_with("sys.path.") ||
         trimmed(statement.code) == "\"\"";
}

class ModuleFinder {
 public:
  explicit ModuleFinder(std::vector<fs::path> folders) : folders_(std::move(folders)) {}

  [[nodiscard]] std::optional<fs::path> find(const std::string& module, const fs::path& from) const {
    // A checkout of the compiler may lie on the same path, and must stay the reader's to choose.
    static const std::set<std::string> kInstalled{"torch", "triton", "tilelang", "helion", "tvm", "tvm_ffi", "numpy"};
    if (kInstalled.contains(module.substr(0, module.find('.')))) {
      return std::nullopt;
    }
    const auto dots = std::min(module.find_first_not_of('.'), module.size());
    auto base = from;
    for (std::size_t i = 0; i < dots; ++i) {
      base = base.parent_path();
    }
    const auto relative = replace_all(module.substr(dots), ".", "/");
    for (const auto& folder : dots > 0 ? std::vector{base} : folders_) {
      for (const auto& file : {folder / relative / "__init__.py", folder / (relative + ".py")}) {
        if (fs::is_regular_file(file)) {
          return file.lexically_normal();
        }
      }
    }
    return std::nullopt;
  }

  // The file of what an import binds, if that is itself a local module.
  [[nodiscard]] std::optional<fs::path> bound_by(const PythonImport& import, const fs::path& from) const {
    const auto separator = import.member.empty() || import.module.ends_with('.') ? "" : ".";
    return find(import.module + separator + import.member, from);
  }

  [[nodiscard]] bool is_local(const PythonImport& import, const fs::path& from) const {
    return bound_by(import, from) || find(import.module, from);
  }

  const std::vector<PythonStatement>& statements_of(const fs::path& file) {
    static const RE2 kFolder(R"re(["']([^"'\n]+)["'])re", RE2::Latin1);
    const auto [entry, is_new] = statements_.try_emplace(file);
    if (is_new) {
      entry->second = split_python(read_file(file));
      for (const auto& statement : entry->second) {
        if (std::string folder;
            statement.code.starts_with("sys.path.") && RE2::PartialMatch(statement.text, kFolder, &folder)) {
          folders_.insert(folders_.end(), {file.parent_path() / folder, file.parent_path().parent_path() / folder});
        }
      }
    }
    return entry->second;
  }

  [[nodiscard]] fs::path relative_name(const fs::path& file) const {
    for (const auto& folder : folders_) {
      if (auto name = file.lexically_relative(folder.lexically_normal()); !name.empty() && *name.begin() != "..") {
        return name;
      }
    }
    return file.lexically_relative(package_root(file));
  }

 private:
  std::vector<fs::path> folders_;
  std::map<fs::path, std::vector<PythonStatement>> statements_;
};

// Keeps the statements that some names reach, across modules.
class ModulePaster {
 public:
  explicit ModulePaster(ModuleFinder& finder) : finder_(finder) {}

  void need(const fs::path& file, const std::string& name) {
    if (!needed_.emplace(file, name).second) {
      return;
    }
    for (const auto& statement : finder_.statements_of(file)) {
      if (statement.is_import) {
        need_import(file, statement, name);
      } else if (statement.defines == name) {
        keep(file, statement);
        faithful_ = faithful_ && owners_.try_emplace(name, file).first->second == file;
      } else if (statement.defines.empty() && !is_left_behind(statement)) {
        keep(file, statement);
      }
    }
  }

  std::optional<std::string> text(const fs::path& file) {
    write(file);
    return faithful_ ? std::optional(future_ + text_) : std::nullopt;
  }

 private:
  void need_import(const fs::path& file, const PythonStatement& statement, const std::string& name) {
    for (const auto& import : statement.imports) {
      const bool binds = import.name.substr(0, import.name.find('.')) == name || import.member == "*";
      if (!binds && import.module != "__future__") {
        continue;
      }
      kept_.insert(&statement);
      if (finder_.bound_by(import, file)) {
        faithful_ = faithful_ && !contains(import.name, ".");
      } else if (const auto module = finder_.find(import.module, file)) {
        need(*module, import.member == "*" ? name : import.member);
      }
    }
  }

  // Calls `visit(name, file)` for each local module that `file` knows by a name.
  template <typename Visit>
  void for_each_bound_module(const fs::path& file, const Visit& visit) {
    for (const auto& statement : finder_.statements_of(file)) {
      for (const auto& import : statement.imports) {
        if (const auto module = finder_.bound_by(import, file)) {
          visit(RE2::QuoteMeta(import.name), *module);
        }
      }
    }
  }

  void keep(const fs::path& file, const PythonStatement& statement) {
    if (!kept_.insert(&statement).second) {
      return;
    }
    faithful_ = faithful_ && std::ranges::none_of(statement.imports,
                                                  [&](const auto& import) { return finder_.is_local(import, file); });
    static const RE2 kAttribute(R"(\.\s*\w+)", RE2::Latin1);
    auto code = statement.code;
    RE2::GlobalReplace(&code, kAttribute, "");
    for (const auto& name : identifiers_in(code)) {
      need(file, name);
    }
    for_each_bound_module(file, [&](const std::string& name, const fs::path& module) {
      const RE2 member("\\b" + name + R"(\.(\w+))", RE2::Latin1);
      re2::StringPiece rest(statement.code);
      for (std::string used; RE2::FindAndConsume(&rest, member, &used);) {
        need(module, used);
      }
    });
  }

  void write_import(const fs::path& file, const PythonStatement& statement) {
    const auto is_local = [&](const PythonImport& import) { return finder_.is_local(import, file); };
    if (std::ranges::none_of(statement.imports, is_local)) {
      if (imports_.insert(statement.code).second) {
        append(statement.imports.front().module == "__future__" ? future_ : text_, statement.text, false);
      }
      return;
    }
    faithful_ = faithful_ && std::ranges::all_of(statement.imports, is_local);
    for (const auto& import : statement.imports) {
      const auto bound = finder_.bound_by(import, file);
      if (const auto module = bound ? bound : finder_.find(import.module, file)) {
        write(*module);
      }
      if (!bound && import.name != import.member && needed_.contains({file, import.name})) {
        append(text_, fmt::format("{} = {}\n", import.name, import.member), false);
      }
    }
  }

  void write(const fs::path& file) {
    if (!written_.insert(file).second) {
      return;
    }
    for (const auto& statement : finder_.statements_of(file)) {
      if (kept_.contains(&statement) && statement.is_import) {
        write_import(file, statement);
      } else if (kept_.contains(&statement)) {
        auto text = statement.text;
        for_each_bound_module(file, [&](const std::string& name, const fs::path& /*module*/) {
          RE2::GlobalReplace(&text, RE2(R"((^|[^\w.]))" + name + R"(\.)", RE2::Latin1), "\\1");
        });
        append(text_, text, std::ranges::count(statement.code, '\n') > 1);
      }
    }
  }

  void append(std::string& to, const std::string& statement, bool stands_apart) {
    to += (!to.empty() && (stands_apart || after_block_) ? "\n\n" : "") + statement;
    after_block_ = stands_apart;
  }

  ModuleFinder& finder_;
  std::set<std::pair<fs::path, std::string>> needed_;
  std::set<const PythonStatement*> kept_;
  std::map<std::string, fs::path> owners_;
  std::set<fs::path> written_;
  std::set<std::string> imports_;
  std::string future_;
  std::string text_;
  bool after_block_ = false;
  bool faithful_ = true;
};

void copy_module(ModuleFinder& finder, const fs::path& file, ReproFiles& beside) {
  const auto& statements = finder.statements_of(file);
  const auto [entry, is_new] = beside.try_emplace(finder.relative_name(file).string());
  if (!is_new) {
    return;
  }
  std::vector<std::optional<fs::path>> needed;
  for (const auto& statement : statements) {
    if (!is_left_behind(statement)) {
      entry->second += statement.text + (statement.is_import ? "" : "\n");
      for (const auto& import : statement.imports) {
        needed.insert(needed.end(), {finder.find(import.module, file), finder.bound_by(import, file)});
      }
    }
  }
  const auto package = file.filename() == "__init__.py" ? file.parent_path().parent_path() : file.parent_path();
  needed.emplace_back(package / "__init__.py");
  for (const auto& module : needed) {
    if (module && fs::is_regular_file(*module)) {
      copy_module(finder, *module, beside);
    }
  }
}

}  // namespace

PythonSource with_local_modules(const std::string& source, const std::set<std::string>& names,
                                std::vector<fs::path> folders, bool copied, ReproFiles& beside) {
  const bool is_file = source.ends_with(".py");
  const auto found = is_file ? fs::path(source).lexically_normal() : ModuleFinder(folders).find(source, {});
  const auto import_from = [&](const std::string& module) {
    return fmt::format("from {} import {}\n", module, fmt::join(names, ", "));
  };
  if (!found) {
    return {.text = import_from(source), .needs = source.substr(0, source.find('.'))};
  }
  folders.insert(folders.begin(), package_root(*found));
  ModuleFinder finder(std::move(folders));
  ModulePaster paster(finder);
  for (const auto& name : names) {
    paster.need(*found, name);
  }
  const auto pasted = paster.text(*found);
  if (pasted && !copied) {
    return {*pasted, *pasted};
  }
  copy_module(finder, *found, beside);
  auto name = finder.relative_name(*found);
  const auto definitions = pasted.value_or(beside.at(name.string()));
  if (!name.has_parent_path()) {
    return {beside.extract(name.string()).mapped(), definitions};
  }
  name = name.filename() == "__init__.py" ? name.parent_path() : name.replace_extension();
  return {import_from(replace_all(name.string(), "/", ".")), definitions};
}

}  // namespace kassay
