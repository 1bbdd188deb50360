EXTRA_DIST += tests/report
