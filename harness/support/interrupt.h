#pragma once

namespace kassay {

// Not a std::exception, so that handlers which turn failures into verdicts let it through.
struct Interrupted {};

// From here on SIGINT, SIGTERM and SIGHUP only raise a flag, so that finished work can be saved.
void catch_interrupts();
bool interrupted();
void throw_if_interrupted();

}  // namespace kassay
