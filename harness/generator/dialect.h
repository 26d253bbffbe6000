#pragma once

#include "harness/generator/evaluate.h"
#include "harness/support/json.h"

namespace kassay::generator {

// What programs for one toolchain may hold, and how they are written. emitters/ has one for each.
struct Dialect {
  std::string toolchain;
  std::string file;
  std::vector<DType> dtypes;          // One that is listed twice is drawn twice as often, and so below.
  std::vector<std::int64_t> extents;  // Of a tile's axes.
  // A product's rows, columns and depth, if it does not take them from the tiles around it.
  std::vector<std::vector<std::int64_t>> product_extents;
  int most_rank = 2;
  std::int64_t most_elements = 4096;
  bool tiles_rows = false;          // The compiler cuts the first axis into tiles, so all have one extent there.
  bool rounds_casts = true;         // If not, it may keep more digits than a cast asks for.
  bool inverts_booleans = false;    // With the operator that inverts bits.
  bool guards_only_tails = false;   // It takes the start of a styled window on trust if it can work that out.
  int functions = 1;                // To a compile.
  int matrix_functions = 1;         // The same, if it is more, for the matrix's small ones.
  int matrix_numbers = 1;           // Of every three programs.
  bool isolates_functions = false;  // Each is compiled as it would be alone, so many can be tried in one compile.
  bool (*is_exclusive)(const Program&) = nullptr;  // A compile may hold only one such function. Null: there is none.
  int least_steps = 3;                             // In each.
  int most_steps = 10;
  std::map<std::string, int> weights;                        // By family. One that is absent is never drawn.
  std::map<std::string, int> matrix_repeats;                 // How often a family's rows come in a lap, if not once.
  std::map<std::string, std::vector<std::string>> settings;  // The first value is the plainest.
  std::map<Kind, std::vector<std::string>> styles;
  std::set<Kind> mostly_styled;         // Three times in four, where others have a style half of the time.
  std::vector<std::string> odd_styles;  // Each is the only way to write a statement at some awkward size.
  std::set<std::string> forms;          // Styles that a family asks for, since they go with statements of their own.
  // For some of the matrix's programs, whose functions take its odd styles in turn. A release may refuse those.
  std::shared_ptr<const Dialect> doubtful;

  // The kernel, as a function named `kernel`. Throws Invalid if the language or its compiler rules the program out.
  std::string (*write)(const Program&) = nullptr;
  // For the suite's `kernel`: params, flags, grid and the like.
  Json (*keys)(const Program&) = nullptr;
  // Whether kassay can launch it without the compiler's runtime, which is faster. Null: never.
  bool (*can_replay)(const Program&) = nullptr;
  std::string hunt_flag;  // It makes a compile cheaper, and the code no different. A cause's suite does without.
  std::vector<std::string> refusals;  // Patterns of assertions by which the compiler refuses on purpose.
  // A pattern of compile errors that are no refusal, such as those in code which the compiler wrote itself.
  std::string internal_errors;
  bool shows_passes = false;  // Its adapter can say which passes change a program.
};

// As evaluate(), but it also throws Invalid if the dialect rules the program out.
std::vector<Known> validate(const Dialect& dialect, const Program& program);

// Throws UsageError.
const Dialect& dialect_for(const std::string& toolchain);
const std::vector<Dialect>& all_dialects();

}  // namespace kassay::generator
