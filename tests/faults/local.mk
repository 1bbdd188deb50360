EXTRA_DIST += tests/faults
