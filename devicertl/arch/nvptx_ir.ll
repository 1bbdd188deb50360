; What nvptx.c needs and clang 22 cannot say in C.

; clang gives each fence of C the scope of the whole system, and its builtins are all sequentially
; consistent. Both are far slower than these.
define void @oa_acquire_team() alwaysinline {
    fence syncscope("block") acquire
    ret void
}

define void @oa_release_team() alwaysinline {
    fence syncscope("block") release
    ret void
}

define void @oa_acquire_device() alwaysinline {
    fence syncscope("device") acquire
    ret void
}

define void @oa_release_device() alwaysinline {
    fence syncscope("device") release
    ret void
}

; See oa_share_registers in arch.h. ptxas cannot know which registers a weak function uses, since
; the linker may replace it. The attributes tell LLVM that it does nothing else.
define weak hidden void @__ompalloc_device_opaque() noinline nocallback nofree norecurse nosync
        nounwind willreturn memory(inaccessiblemem: readwrite)
        "llvm.assume"="omp_no_openmp,ompx_spmd_amenable" {
    ret void
}

@llvm.used = appending global [1 x ptr] [ptr @__ompalloc_device_opaque], section "llvm.metadata"
