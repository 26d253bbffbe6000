#pragma once

#include "harness/hunt/options.h"

namespace kassay {

// Tries programs round by round, and finds the causes of each round's failures before the next. It keeps hunt.json up
// to date in `options.sweep.out`. On Ctrl-C it returns what it has, with `interrupted` set.
HuntResults run_hunt(const HuntOptions& options);

// Marks the causes that the file's issues accept. An empty path accepts none.
void apply_known_issues(HuntResults& hunt, const fs::path& file, const std::string& series);

}  // namespace kassay
