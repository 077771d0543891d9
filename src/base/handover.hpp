#pragma once

#if defined(__SANITIZE_THREAD__)
#include <sanitizer/tsan_interface.h>
#endif

namespace trivet::detail {

/// Marks a place where TBB orders the work of two threads. ThreadSanitizer cannot see into its library, and is told
/// here; in any other build this does nothing.
class Handover {
 public:
#if defined(__SANITIZE_THREAD__)
  void give() { __tsan_release(this); }
  void take() { __tsan_acquire(this); }
#else
  void give() {}
  void take() {}
#endif

  /// Takes it now, and gives it when it ends.
  class Turn {
   public:
    explicit Turn(Handover& handover) : handover_(handover) { handover.take(); }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { handover_.give(); }

   private:
    Handover& handover_;
  };
};

}  // namespace trivet::detail
