#pragma once

#include "harness/generator/emitters/writing.h"

namespace kassay::generator {

// What host C++ and CUDA have in common: scalars, control flow, and an element at a time of the rest.
class CppWriter {
 public:
  CppWriter(const Program& program, const Spellings& spellings) : program_(program), spellings_(spellings) {}
  CppWriter(const CppWriter&) = delete;
  CppWriter& operator=(const CppWriter&) = delete;
  virtual ~CppWriter() = default;

  // `entry` and `helper` go before the kernel and each of its functions.
  std::string write(const std::string& entry, const std::string& helper);

 protected:
  // The element at `indices` of a tile that is not a constant.
  [[nodiscard]] virtual std::string tile_element(int id, const Words& indices) const = 0;
  virtual void write_tile(int id) = 0;
  // Before anything that is not a tile.
  virtual void end_tiles() {}

  [[nodiscard]] std::string element(int id, const Words& indices = {}) const;
  [[nodiscard]] std::string operand(int id, int place, const Words& indices) const;
  // Of an iota, load, fetch, builtin, cast or new variable.
  [[nodiscard]] std::string expression(int id, const Words& indices) const;
  [[nodiscard]] std::string applied(Builtin builtin, DType dtype, Words operands) const;
  // One step of a reduction or a scan.
  [[nodiscard]] std::string folded(int id, const std::string& total, const std::string& next) const;
  [[nodiscard]] std::string term(int id, const std::string& value) const;
  [[nodiscard]] std::string store(int id, const Words& indices) const;

  const Program& program_;
  Lines lines_{2};

 private:
  void write_statement(int id);
  void write_function(const std::string& heading, int first, int end);
  [[nodiscard]] std::string parameters(int first, int end) const;

  const Spellings& spellings_;
};

Spellings cpp_spellings(Spellings own);

}  // namespace kassay::generator
