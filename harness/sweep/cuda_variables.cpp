#include "harness/sweep/cuda_variables.h"

#include <elf.h>
#include <re2/re2.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace kassay {
namespace {

// Throws std::out_of_range past the end of the file.
template <typename Record>
Record record_at(const std::string& file, std::uint64_t position) {
  Record record{};
  if (file.copy(reinterpret_cast<char*>(&record), sizeof(record), position) != sizeof(record)) {
    throw std::out_of_range("the file ends in a record");
  }
  return record;
}

// The names of the objects in an ELF file's writable sections.
std::vector<std::string> writable_objects(const std::string& file) {
  const auto header = record_at<Elf64_Ehdr>(file, 0);
  const auto section = [&](std::uint64_t i) {
    return record_at<Elf64_Shdr>(file, header.e_shoff + i * sizeof(Elf64_Shdr));
  };
  std::vector<std::string> names;
  for (std::uint64_t i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr table = section(i);
    for (std::uint64_t at = 0; table.sh_type == SHT_SYMTAB && at < table.sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = record_at<Elf64_Sym>(file, table.sh_offset + at);
      const int type = ELF64_ST_TYPE(symbol.st_info);
      const bool is_object = (type == STT_OBJECT || type == STT_TLS) && symbol.st_size > 0;
      if (is_object && symbol.st_shndx < header.e_shnum && (section(symbol.st_shndx).sh_flags & SHF_WRITE) != 0) {
        names.emplace_back(&file.at(section(table.sh_link).sh_offset + symbol.st_name));
      }
    }
  }
  return names;
}

}  // namespace

bool uses_device_variables(const std::string& ptx) {
  static const RE2 kDeclaration(R"((?m)^\s*(?:\.\w+\s+)*\.(?:global|const)\s([^=;\[]*))", RE2::Latin1);
  static const RE2 kLastWord(R"(([\w$%]+)\s*$)", RE2::Latin1);
  re2::StringPiece rest(ptx);
  for (std::string declared; RE2::FindAndConsume(&rest, kDeclaration, &declared);) {
    std::string name;
    RE2::PartialMatch(declared, kLastWord, &name);
    // Inline PTX may declare several at once.
    if (name.empty() || declared.find(',') != std::string::npos || ptx.find(name) != ptx.rfind(name)) {
      return true;
    }
  }
  return false;
}

bool may_have_host_variables(const std::string& library) {
  static const RE2 kNotTheUsers(
      R"(libcudart_static_\w+|_Z(GV)?ZL?\d+__device_stub__\w+|_ZL20__cudaFatCubinHandle|_ZL15__fatDeviceText|)"
      R"(completed\.\d+|DW\.ref\.\w+)");
  try {
    const std::vector<std::string> names = writable_objects(library);
    // With none, its local symbols are gone. With more, it has device code that the PTX does not show.
    return std::ranges::count(names, "_ZL20__cudaFatCubinHandle") != 1 ||
           !std::ranges::all_of(names, [](const std::string& name) { return RE2::FullMatch(name, kNotTheUsers); });
  } catch (const std::out_of_range&) {
    return true;
  }
}

}  // namespace kassay
