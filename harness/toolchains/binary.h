#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/dependencies/dependencies.h"
#include "harness/results/verdict.h"
#include "harness/support/json.h"

namespace kassay {

// What came of one compile.
struct Binary {
  std::optional<Verdict> failure;
  std::string message;  // The cause of the failure, on its first line.
  std::string log;
  std::vector<std::string> notes;  // For the results of its variants.

  Json plan;            // How to launch it, as in docs/protocol.md; null if it cannot be replayed,
  std::string no_plan;  // and why not.
  std::map<std::string, std::string> files;
  std::vector<std::string> code;  // Those of `files` that are generated code.

  // The files that were read. In a bundle, only the user's, by their paths from the suite's folder.
  Dependencies depends;
};

Binary failed_binary(Verdict verdict, std::string message, std::string log = "");

// As the cache and bundles store it: the line "kassay-binary 1", a line with the hash of all that follows, a line
// of JSON with each file's size, and then the files.
std::string serialise(const Binary& binary);
// Throws std::runtime_error if it is damaged or of a newer version.
Binary parse_binary(std::string_view bytes);

// Whether a file of this name stays inside the folder that it is written to.
bool is_plain_file_name(const std::string& name);

}  // namespace kassay
