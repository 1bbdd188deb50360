/* ompalloc for C++11 and later: an allocator for containers, and with C++17 a memory resource.
 *
 *     ompalloc::unique_handle pool(OA_SPACE_HIGH_BW, {{OA_TRAIT_POOL_SIZE, 1 << 30}});
 *     std::vector<double, ompalloc::allocator<double>> field(1000, pool);
 *
 *     ompalloc::memory_resource roomy(oa_large_cap_mem_alloc);
 *     std::pmr::vector<double> history(&roomy);
 *
 * An omp_allocator_handle_t will do wherever an oa_allocator does. Without exceptions, whatever
 * would throw names the cause on stderr and aborts. */
#ifndef OMPALLOC_HPP
#define OMPALLOC_HPP

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <initializer_list>
#include <new>
#include <type_traits>
#include <utility>
#if __cplusplus >= 201703L && __has_include(<memory_resource>)
#include <memory_resource>
#endif

#include <ompalloc.h>

namespace ompalloc
{

/* A standard exception that also tells ompalloc's reason. */
template <class Base> class with_status : public Base
{
  public:
    explicit with_status(oa_status status) noexcept : status_(status)
    {
    }
    oa_status status() const noexcept
    {
        return status_;
    }
    const char *what() const noexcept override
    {
        return oa_status_text(status_);
    }

  private:
    oa_status status_;
};

/* A request that neither the allocator nor its fallbacks could meet. */
using bad_alloc = with_status<std::bad_alloc>;

/* Any other call that failed, such as the creation of an allocator. */
using error = with_status<std::exception>;

namespace detail
{

template <class Exception> [[noreturn]] void raise(const Exception &exception)
{
#ifdef __cpp_exceptions
    throw exception;
#else
    std::fprintf(stderr, "ompalloc: %s; aborting, as exceptions are off\n", exception.what());
    std::abort();
#endif
}

inline void require(oa_status status)
{
    if (status != OA_OK)
        raise(error(status));
}

/* C++ wants a distinct pointer even for no bytes, where C's functions give NULL. */
inline void *allocate(std::size_t size, std::size_t alignment, oa_allocator handle)
{
    void *block = oa_aligned_alloc(alignment, size != 0 ? size : 1, handle);
    if (!block)
        raise(bad_alloc(oa_last_status()));
    return block;
}

} // namespace detail

/* Throws ompalloc::error. A standard container touches its elements, so it needs managed or pinned
 * memory. */
inline oa_space gpu_space(oa_gpu_driver driver, int ordinal, oa_gpu_memory memory)
{
    oa_space space = 0;
    detail::require(oa_gpu_space(driver, ordinal, memory, &space));
    return space;
}

/* Owns an allocator, and destroys it with its live blocks: declare it before its containers. It
 * does not convert to an integer, which vector(count, handle) would take for the elements' value.
 */
class unique_handle
{
  public:
    unique_handle() noexcept = default;

    /* Throws ompalloc::error. An empty list of traits gives the defaults. */
    unique_handle(oa_space space, std::initializer_list<oa_trait> traits)
    {
        detail::require(oa_create_allocator(space, traits.size(), traits.begin(), &handle_));
    }

    /* Takes over one that was made in another way, such as over a file. */
    static unique_handle adopt(oa_allocator handle) noexcept
    {
        unique_handle owner;
        owner.handle_ = handle;
        return owner;
    }

    unique_handle(unique_handle &&other) noexcept : handle_(other.release())
    {
    }
    unique_handle &operator=(unique_handle other) noexcept
    {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~unique_handle()
    {
        oa_destroy_allocator(handle_);
    }

    oa_allocator get() const noexcept
    {
        return handle_;
    }
    oa_allocator release() noexcept
    {
        oa_allocator handle = handle_;
        handle_ = oa_null_allocator;
        return handle;
    }

    /* As oa_set_allocator_name and oa_get_counter. Both throw ompalloc::error. */
    void set_name(const char *name)
    {
        detail::require(oa_set_allocator_name(handle_, name));
    }
    std::uint64_t counter(oa_counter which) const
    {
        std::uint64_t value = 0;
        detail::require(oa_get_counter(handle_, which, &value));
        return value;
    }

  private:
    oa_allocator handle_ = oa_null_allocator;
};

/* Two are equal if they have the same handle. A container keeps its allocator when it is assigned
 * to, so elements that are moved into one in HBM end up in HBM. A swap exchanges the allocators. */
template <class T> class allocator
{
  public:
    using value_type = T;
    using propagate_on_container_swap = std::true_type;

    /* Each request goes to the default allocator of that moment. */
    allocator() noexcept = default;
    explicit allocator(oa_allocator handle) noexcept : handle_(handle)
    {
    }
    allocator(const unique_handle &owner) noexcept : handle_(owner.get())
    {
    }
    allocator(const unique_handle &&) = delete;
    template <class Other>
    allocator(const allocator<Other> &other) noexcept : handle_(other.handle())
    {
    }

    /* Throws ompalloc::bad_alloc, or std::bad_array_new_length if the size overflows. */
    T *allocate(std::size_t count) const
    {
        if (count > SIZE_MAX / sizeof(T))
            detail::raise(std::bad_array_new_length());
        return static_cast<T *>(detail::allocate(count * sizeof(T), alignof(T), handle_));
    }
    void deallocate(T *block, std::size_t) const noexcept
    {
        oa_free(block);
    }
    oa_allocator handle() const noexcept
    {
        return handle_;
    }

  private:
    oa_allocator handle_ = oa_null_allocator;
};

template <class T, class U>
bool operator==(const allocator<T> &first, const allocator<U> &second) noexcept
{
    return first.handle() == second.handle();
}

template <class T, class U>
bool operator!=(const allocator<T> &first, const allocator<U> &second) noexcept
{
    return !(first == second);
}

#ifdef __cpp_lib_memory_resource
/* Thread-safe. Two are equal if they have the same handle; without RTTI, if they are one object. */
class memory_resource : public std::pmr::memory_resource
{
  public:
    memory_resource() noexcept = default;
    explicit memory_resource(oa_allocator handle) noexcept : handle_(handle)
    {
    }
    explicit memory_resource(const unique_handle &owner) noexcept : handle_(owner.get())
    {
    }
    memory_resource(const unique_handle &&) = delete;

    oa_allocator handle() const noexcept
    {
        return handle_;
    }

  private:
    void *do_allocate(std::size_t size, std::size_t alignment) override
    {
        return detail::allocate(size, alignment, handle_);
    }
    void do_deallocate(void *block, std::size_t, std::size_t) override
    {
        oa_free(block);
    }
    bool do_is_equal(const std::pmr::memory_resource &other) const noexcept override
    {
#ifdef __cpp_rtti
        if (const auto *ours = dynamic_cast<const memory_resource *>(&other))
            return ours->handle_ == handle_;
#endif
        return this == &other;
    }

    oa_allocator handle_ = oa_null_allocator;
};
#endif

} // namespace ompalloc

#endif
