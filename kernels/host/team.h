// Runs one function on THREADS threads. Plain pthreads, because <thread> and <barrier> are slow to compile.
#pragma once

#include <pthread.h>

constexpr int smaller(int x, int y) { return x < y ? x : y; }

class Team {
 public:
  Team() { pthread_barrier_init(&barrier_, nullptr, THREADS); }
  ~Team() { pthread_barrier_destroy(&barrier_); }
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  // Calls work(thread) for each thread from 0 to THREADS - 1, all at once, and waits for them.
  template <typename Work>
  void run(const Work& work) {
    struct Member {
      const Work* work;
      int thread;
      pthread_t handle;
    };
    const auto start = [](void* argument) -> void* {
      const auto* member = static_cast<Member*>(argument);
      (*member->work)(member->thread);
      return nullptr;
    };
    Member members[THREADS];
    for (int thread = 1; thread < THREADS; ++thread) {
      members[thread] = {&work, thread, {}};
      if (pthread_create(&members[thread].handle, nullptr, start, &members[thread]) != 0) {
        __builtin_abort();
      }
    }
    work(0);
    for (int thread = 1; thread < THREADS; ++thread) {
      pthread_join(members[thread].handle, nullptr);
    }
  }

  void sync() { pthread_barrier_wait(&barrier_); }

 private:
  pthread_barrier_t barrier_{};
};
