#include "cluster/spark/session.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays, hicpp-no-assembler)
asm(".pushsection .rodata\n"
    "trivet_driver_begin: .incbin \"" TRIVET_DRIVER
    "\"\n"
    "trivet_driver_end: .popsection");
extern "C" [[gnu::visibility("hidden")]] const char trivet_driver_begin[], trivet_driver_end[];
// NOLINTEND(modernize-avoid-c-arrays, hicpp-no-assembler)

std::string_view trivet::detail::embedded_driver() { return {&trivet_driver_begin[0], &trivet_driver_end[0]}; }
