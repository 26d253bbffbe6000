#pragma once

#include <condition_variable>
#include <mutex>

namespace kassay {

// Shares --jobs between the search and the work on its failures, which comes first.
class JobShare {
 public:
  // Holds a job for as long as it lives.
  class Claim {
   public:
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

   private:
    friend class JobShare;
    explicit Claim(JobShare& share) : share_(share) {}

    JobShare& share_;
  };

  explicit JobShare(int jobs) : jobs_(jobs) {}

  // It does not wait: the search gives way as its programs end.
  [[nodiscard]] Claim take();
  [[nodiscard]] Claim wait_for_spare();

 private:
  int jobs_;
  int taken_ = 0;
  std::mutex mutex_;
  std::condition_variable freed_;
};

}  // namespace kassay
