EXTRA_DIST += tests/gpusim
