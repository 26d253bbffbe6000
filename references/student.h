#pragma once

namespace kassay {

// A normal variable exceeds this many of its deviations, either way, with probability `chance`, where the deviation is
// estimated as the root mean square of `samples` others. `samples` is even.
double student_limit(int samples, double chance);

}  // namespace kassay
