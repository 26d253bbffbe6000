#include "harness/workers/call.h"

#include "references/encoding.h"

namespace kassay {
namespace {

ffi_type* ffi_type_of(DType dtype) {
  if (dtype == DType::kF64 || dtype == DType::kF32) {
    return dtype == DType::kF64 ? &ffi_type_double : &ffi_type_float;
  }
  // Narrow floats are structs of one integer.
  const bool is_signed = !is_float(dtype) && !is_unsigned(dtype);
  switch (bytes_of(dtype)) {
    case 1:
      return is_signed ? &ffi_type_sint8 : &ffi_type_uint8;
    case 2:
      return is_signed ? &ffi_type_sint16 : &ffi_type_uint16;
    case 4:
      return is_signed ? &ffi_type_sint32 : &ffi_type_uint32;
    default:
      return &ffi_type_uint64;
  }
}

const Json& arg_named(const Json& args, const Json& name) {
  for (const auto& arg : args) {
    if (arg.at("name") == name) {
      return arg;
    }
  }
  throw std::runtime_error("the binary takes an arg that the suite lacks: " + plain_text(name));
}

}  // namespace

PackedArguments::PackedArguments(const Json& plan, const Json& args, std::uint64_t base, const Json& shifts,
                                 void* stream) {
  for (const auto& parameter : plan.at("params")) {
    const Json& arg = parameter.contains("arg") ? arg_named(args, parameter["arg"]) : parameter;
    if (arg.contains("value")) {
      add_scalar(parameter.value("dtype", arg.at("dtype")), arg["value"]);
    } else if (!arg.value("scalar_dtype", Json()).is_null()) {
      add_scalar(arg["scalar_dtype"], 0);
    } else {
      std::uint64_t address = 0;
      if (arg.contains("at")) {
        address = base + arg["at"].get<std::uint64_t>();
        if (!shifts.is_null()) {
          address += shifts.at(arg["name"].get<std::string>()).get<std::int64_t>();
        }
      } else if (arg.contains("stream")) {
        address = reinterpret_cast<std::uint64_t>(stream);
      }
      values_.push_back(address);
      types_.push_back(&ffi_type_pointer);
    }
  }
  for (auto& value : values_) {
    addresses_.push_back(&value);
  }
}

void PackedArguments::add_scalar(const Json& dtype, const Json& value) {
  const DType type = canonical_dtype(dtype.get<std::string>()).value();
  Json number = value;
  if (value.is_string()) {
    number = std::stod(value.get<std::string>());
  } else if (value.is_boolean()) {
    number = static_cast<int>(value.get<bool>());
  }
  values_.push_back(is_float(type) ? encode_real(number.get<double>(), info_of(type)) : number.get<std::uint64_t>());
  types_.push_back(ffi_type_of(type));
}

LibraryFunction::LibraryFunction(const std::string& file, const Json& plan)
    : library_(file), entry_(library_.get<void()>(plan.at("entry"))), returns_int_(plan.value("returns", "") == "int") {
  if (plan.contains("init")) {
    init_ = library_.get<int()>(plan["init"]);
  }
  if (plan.contains("last_error")) {
    last_error_ = library_.get<const char*()>(plan["last_error"]);
  }
}

int LibraryFunction::call(PackedArguments& arguments) {
  if (init_ != nullptr) {
    if (const int failure = init_(); failure != 0) {
      return failure;
    }
    init_ = nullptr;
  }
  ffi_cif interface;
  if (ffi_prep_cif(&interface, FFI_DEFAULT_ABI, arguments.size(), returns_int_ ? &ffi_type_sint : &ffi_type_void,
                   arguments.types()) != FFI_OK) {
    throw std::runtime_error("libffi cannot call a function with these args");
  }
  ffi_arg result = 0;
  ffi_call(&interface, entry_, &result, arguments.addresses());
  return returns_int_ ? static_cast<int>(result) : 0;
}

}  // namespace kassay
