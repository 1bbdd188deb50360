EXTRA_DIST += devicertl/interface.h
