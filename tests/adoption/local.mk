EXTRA_DIST += tests/adoption
