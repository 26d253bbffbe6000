#pragma once

#include <optional>

#include "harness/support/files.h"

namespace kassay {

// A file that kassay is known to have written, such as a run's journal. It shows that kassay has used its folder,
// which may hold the user's files as well.
class Marker {
 public:
  // Nothing unless `file` is a regular file, not a link, whose start matches the regular expression `opening`.
  static std::optional<Marker> find(const fs::path& file, const std::string& opening);

  [[nodiscard]] const fs::path& folder() const { return folder_; }

 private:
  explicit Marker(fs::path folder) : folder_(std::move(folder)) {}

  fs::path folder_;
};

// The only function that removes anything. It takes
//   - a scratch folder, or anything in one, with all that it holds;
//   - with a marker, one regular file or empty folder under the marker's folder, which the caller knows by name.
// It refuses all else, follows no link, and says whether `path` is gone. Throws if the system refuses.
bool remove_own(const fs::path& path, const std::optional<Marker>& marker = std::nullopt);

// A scratch folder is kassay's whole, with whatever compilers and builds leave in it. It is known by a tag, an empty
// file that bears the folder's name, so that a copy under another name is not one.
bool is_scratch_folder(const fs::path& folder);
bool is_scratch_tag(const fs::path& file);
// Makes the folder if it is missing. The caller must know that what it holds is kassay's.
void tag_as_scratch(const fs::path& folder);
// Leaves only the tag. Throws if it is not a scratch folder.
void empty_scratch_folder(const fs::path& folder);

}  // namespace kassay
