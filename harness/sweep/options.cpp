#include "harness/sweep/options.h"

#include <sched.h>

#include "references/array.h"

namespace kassay {

int job_count(const SweepOptions& options) {
  if (options.jobs > 0) {
    return options.jobs;
  }
  // The cores that this process may use, which under Slurm or in a container are fewer than the machine's.
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : reference_threads();
}

}  // namespace kassay
