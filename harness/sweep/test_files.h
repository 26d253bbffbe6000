#pragma once

#include "harness/sweep/options.h"

namespace kassay {

// `test_x.py`, or some of its tests, as in `test_x.py::test_name`.
bool is_test_file(const std::string& argument);

// As load_suites, but a pytest file gives a suite for each `kassay.check` in it. Its tests are run to find those, by
// the Python and in the environment that `options` give the torch toolchain.
std::vector<Suite> load_suites_and_tests(const std::vector<std::string>& arguments, const SweepOptions& options);
// The one suite that a run recorded under this file and name.
Suite load_recorded_suite(const fs::path& file, const std::string& name, const SweepOptions& options);

// From what python/kassay/checks/description.py writes. Its arrays lie in `folder`.
Suite suite_of_check(const Json& description, const fs::path& folder);

}  // namespace kassay
