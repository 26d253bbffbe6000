#pragma once

namespace kassay {

struct SearchOptions {
  int samples = 0;         // Revisions spread over the range and tried with every variant.
  bool look_back = false;  // Go on before the old end until its findings pass.
  // The ends and culprits are launched often enough to show a race that spoils this share of launches.
  double race_rate = 0.2;
  int most_untestable = 64;  // Tried around one boundary; the rest stay suspects.
};

}  // namespace kassay
