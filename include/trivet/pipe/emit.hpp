#pragma once

#include <functional>
#include <tuple>
#include <type_traits>

#include "trivet/pipe/batch.hpp"

namespace trivet {

/// Takes the records that a function produces. A view that it is given is copied at once.
template <class T>
class Emit {
 public:
  explicit Emit(detail::BlockSink out) : out_(out) {}

  template <class U = T>
  void operator()(U&& record) {
    batch_->column.push(std::forward<U>(record));
    if (batch_->column.size() == detail::batch_records) flush();
  }

  /// Passes on what has been emitted. The pipe does this itself.
  [[gnu::noinline]] void flush() {
    if (batch_->column.size() > 0) out_(std::exchange(batch_, std::make_shared<detail::Batch<T>>()));
  }

 private:
  detail::BlockSink out_;
  std::shared_ptr<detail::Batch<T>> batch_ = std::make_shared<detail::Batch<T>>();
};

namespace detail {

template <class T>
struct OwnedType {
  using type = T;
};

/// The record type that holds a function's result: text is owned, also inside pairs and tuples.
template <class T>
using Owned = typename OwnedType<std::decay_t<T>>::type;

template <>
struct OwnedType<std::string_view> : std::type_identity<std::string> {};
template <>
struct OwnedType<const char*> : std::type_identity<std::string> {};
template <class A, class B>
struct OwnedType<std::pair<A, B>> : std::type_identity<std::pair<Owned<A>, Owned<B>>> {};
template <class... T>
struct OwnedType<std::tuple<T...>> : std::type_identity<std::tuple<Owned<T>...>> {};

template <class T>
using Ref = typename Column<T>::Ref;

/// What `F` is called with: a view of the record if it takes one, and otherwise a copy.
template <class F, class T, class... More>
using Argument = std::conditional_t<std::is_invocable_v<const F&, Ref<T>, More...>, Ref<T>, T>;

template <class F, class T>
using Result = std::invoke_result_t<const F&, Argument<F, T>>;

template <class R, class A, class U>
U emitted_by(const std::function<R(A, Emit<U>&)>&);

/// The `U` of a function that takes a record and an `Emit<U>&`.
template <class F>
using Emitted = decltype(emitted_by(std::function(std::declval<F>())));

}  // namespace detail
}  // namespace trivet
