#include "harness/hunt/job_share.h"

namespace kassay {

JobShare::Claim::~Claim() {
  const std::lock_guard lock(share_.mutex_);
  --share_.taken_;
  share_.freed_.notify_all();
}

JobShare::Claim JobShare::take() {
  const std::lock_guard lock(mutex_);
  ++taken_;
  return Claim(*this);
}

JobShare::Claim JobShare::wait_for_spare() {
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [this] { return taken_ < jobs_; });
  ++taken_;
  return Claim(*this);
}

}  // namespace kassay
