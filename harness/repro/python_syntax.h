#pragma once

#include <string>
#include <vector>

namespace kassay {

// One name that an import statement binds.
struct PythonImport {
  std::string module;  // With its leading dots.
  std::string member;  // Empty for `import module`; may be `*`.
  std::string name;    // What it is called here.
};

// A statement at the top of a module, with its decorators and the comments above it.
struct PythonStatement {
  std::string text;
  std::string code;                   // Without comments, and with plain strings emptied.
  std::string defines;                // For a def, a class or a plain assignment.
  std::vector<PythonImport> imports;  // At any depth.
  bool is_import = false;
};

std::vector<PythonStatement> split_python(const std::string& source);

// The parameters of the first `def name(`, each as written. Empty if there is none.
std::vector<std::string> python_parameters(const std::string& source, const std::string& name);

}  // namespace kassay
