# shellcheck shell=bash disable=SC2154
# build_cases SOURCE... makes ./cases, which may call the offload runtime by hand, and its image.
build_cases() {
    local by_hand=$tests/offload/by_hand offload_libraries
    read -ra offload_libraries <<<"-Wl,-rpath,$libdir/ompalloc $(package --libs ompalloc-offload)"
    $cc -shared -fPIC "$by_hand/image.c" -o image.so
    $cc "${common_flags[@]}" "$tests"/support/*.c "$by_hand/calls.c" "$@" -o cases \
        "${offload_libraries[@]}" -lomptarget "${library_flags[@]}"
}
